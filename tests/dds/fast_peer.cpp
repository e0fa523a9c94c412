// A Fast DDS program with the types of `executor-gen interfaces`, and ROS 2's default QoS. Ten times a second it
// writes a risk, a warning and a radar's tracks, and it prints what it reads. It ends after the seconds it is given.
#include <iostream>
#include <thread>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>

#include "executor_interfacesPubSubTypes.h"

namespace {

using namespace eprosima::fastdds::dds;
using namespace executor_interfaces::msg::dds_;
using radar_msgs::msg::dds_::RadarTracks_;
using radar_msgs::msg::dds_::RadarTracks_PubSubType;

class Node {
public:
    template <class Support>
    DataWriter& writer(const char* name) {
        DataWriterQos qos;
        qos.durability().kind = VOLATILE_DURABILITY_QOS;
        return *participant_->create_publisher({})->create_datawriter(topic<Support>(name), qos);
    }

    template <class Support>
    DataReader& reader(const char* name, ReliabilityQosPolicyKind reliability = RELIABLE_RELIABILITY_QOS) {
        DataReaderQos qos;
        qos.reliability().kind = reliability;
        qos.history().depth = 10;
        return *participant_->create_subscriber({})->create_datareader(topic<Support>(name), qos);
    }

private:
    template <class Support>
    Topic* topic(const char* name) {
        if (TopicDescription* const known = participant_->lookup_topicdescription(name))
            return dynamic_cast<Topic*>(known);
        const TypeSupport type{new Support};
        type.register_type(participant_);
        return participant_->create_topic(name, type.get_type_name(), {});
    }

    DomainParticipant* participant_ = DomainParticipantFactory::get_instance()->create_participant(0, {});
};

template <class Message, class Print>
void drain(DataReader& reader, const Print& print) {
    Message message;
    for (SampleInfo info; reader.take_next_sample(&message, &info) == ReturnCode_t::RETCODE_OK;) {
        if (!info.valid_data) continue;
        print(message);
        std::cout << '\n' << std::flush;
    }
}

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
    Node node;
    DataReader& risks = node.reader<RiskStamped_PubSubType>("rt/fcw/risk");
    DataReader& speeds = node.reader<SpeedStamped_PubSubType>("rt/vehicle/speed");
    DataReader& scans = node.reader<TracksStamped_PubSubType>("rt/radar/tracks");
    DataReader& classified = node.reader<RadarTracks_PubSubType>("rt/out/tracks", BEST_EFFORT_RELIABILITY_QOS);
    DataWriter& risk_writer = node.writer<RiskStamped_PubSubType>("rt/fcw/risk");
    DataWriter& warning_writer = node.writer<CollisionWarningStamped_PubSubType>("rt/vehicle/warning");
    DataWriter& tracks_writer = node.writer<RadarTracks_PubSubType>("rt/in/tracks");

    RiskStamped_ risk;
    risk.valid(true);
    risk.data().lead_distance(12.5F);
    risk.data().highest(0.875F);
    CollisionWarningStamped_ warning;
    warning.valid(true);
    warning.data().lead_distance(34.5);
    warning.data().state(1);
    RadarTracks_ tracks;
    tracks.header().frame_id("radar");
    tracks.tracks().resize(2);
    tracks.tracks()[1].size_covariance()[5] = 2.5F;

    for (int round = 0; round < 10 * std::stoi(argv[1]); ++round) {
        risk_writer.write(&risk);
        warning_writer.write(&warning);
        tracks_writer.write(&tracks);
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        drain<RiskStamped_>(
            risks, [](auto& read) { std::cout << "risk " << read.valid() << ' ' << read.data().lead_distance(); });
        drain<SpeedStamped_>(speeds, [](auto& read) {
            std::cout << "speed " << read.valid() << ' ' << read.data().speed() << ' ' << read.header().stamp().sec();
        });
        drain<TracksStamped_>(scans, [](auto& read) {
            std::cout << "scan " << read.valid() << ' ' << read.data().messages()[0].distance();
        });
        drain<RadarTracks_>(classified, [](auto& read) {
            const auto& last = read.tracks().at(1);
            std::cout << "tracks " << read.header().frame_id() << ' ' << last.classification() << ' '
                      << last.size_covariance()[5];
        });
    }
    std::_Exit(0);
}
