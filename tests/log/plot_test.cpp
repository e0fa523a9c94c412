#include <fmt/core.h>

#include <cmath>

#include "tests/log/ctl.hpp"
#include "tests/support/browser.hpp"
#include "tools/chart/chart.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Curve, KeepsSpikesAndGapsInBoundedMemory) {
    chart::Curve curve;
    for (int i = 0; i < 360'000; ++i) {
        curve.add(i * 10ms, i % 50'000 == 777 ? (i % 100'000 == 777 ? i : -i) : i % 7);
        if (i == 1234) curve.interrupt();
    }
    std::string unusual;
    for (const auto& [time, value] : curve.points()) {
        if (std::isnan(value) || value < 0 || value > 6) unusual += fmt::format("{}:{} ", time / 10ms, value);
    }
    EXPECT_EQ(unusual,
              "777:777 1234:nan 50777:-50777 100777:100777 150777:-150777 200777:200777 250777:-250777 300777:300777 "
              "350777:-350777 ");
    EXPECT_LE(curve.points().size(), chart::Curve::most_points);
    EXPECT_GT(curve.resolution(), 10ms);
}

/// Uses the page with the mouse, and writes what it then shows into its title.
constexpr std::string_view plot_user = R"(<script>addEventListener("load", () => {
  const charts = document.querySelector(".charts").group.charts, [speed, gear] = charts, seen = [];
  const mouse = (type, time) => {
    const box = speed.element.getBoundingClientRect();
    speed.element.querySelectorAll("canvas")[1].dispatchEvent(new MouseEvent(type,
        {bubbles: true, clientX: box.left + speed.graph.toDomXCoord(time), clientY: box.top + 50}));
  };
  const has_line = (time, value) => {
    const [x, y] = speed.graph.toDomCoords(time, value);
    const {data} = speed.element.querySelector("canvas").getContext("2d").getImageData(x - 3, y - 3, 7, 7);
    return data.some((red, i) => i % 4 == 0 && data[i + 2] > red + 80);
  };
  const range = () => gear.graph.xAxisRange().map(Math.round).join("-");
  seen.push("spike", has_line(123.45, 190), has_line(110, 190), "gap", has_line(55, 11), has_line(45, 11));
  seen.push([...gear.element.querySelectorAll(".dygraph-axis-label-y")].map(label => label.textContent).join("/"));
  mouse("mousemove", 55);
  seen.push(speed.readout.textContent.split(" at")[0]);
  mouse("mousedown", 100), mouse("mousemove", 150), mouse("mouseup", 150);
  seen.push(range(), has_line(123.45, 190), gear.readout.textContent.split(" at")[0], gear.cursor.hidden);
  for (const type of ["mousedown", "mouseup", "dblclick"]) mouse(type, 120);
  document.title = encodeURI([...seen, range()].join(",").replaceAll(" ", "_"));
});</script>)";

class Plots : public CtlTest {
protected:
    void SetUp() override {
        if (const auto head = chart::head_html(); !head) GTEST_SKIP() << head.error().report();
    }

    std::string dbc_ = folder_.write(
        "a.dbc",
        "BO_ 1 Car: 2 X\n SG_ Speed : 0|8@1+ (1,0) [0|0] \"</script>\" X\n SG_ Gear : 8|8@1+ (1,0) [0|0] \"\" X\n"
        "VAL_ 1 Gear 0 \"Park\" 1 \"<b>Go\";\n");
    std::string page_ = folder_ / "a.html";
};

TEST_F(Plots, ZoomTogetherAndShowSpikesGapsAndLabelsInABrowser) {
    if (run({"chromium", "--version"}).status != 0) GTEST_SKIP() << "chromium is not installed";
    std::string log;
    for (int i = 0; i <= 20'000; ++i) {
        if (i < 5000 || i > 6000)
            log += fmt::format("({}.{:02}) can0 001#{:02X}0{:d}\n", i / 100, i % 100, i == 12'345 ? 200 : 10 + i % 3,
                               i > 9000);
    }
    ASSERT_EQ(ctl({"plot", folder_.write("a.log", log), "--dbc", dbc_, "Speed", "Gear", "-o", page_}), "0: ");
    const std::string used = folder_.write("used.html", read_text(page_).append(plot_user));

    EXPECT_EQ(title_in_browser(used, folder_),
              "spike,true,false,gap,false,true,Park/%3Cb%3EGo,no_value,100-150,true,1_(%3Cb%3EGo),false,0-200");
}

TEST_F(Plots, OverwriteNoOtherFileAndSayThatALogIsDamaged) {
    const std::string log = folder_.write("<i>.log", "(1.0) can0 001#0000\n(2");
    EXPECT_THAT(ctl({"plot", log, "--dbc", dbc_, "-o", log}), fails(1, "would overwrite the input"));
    EXPECT_THAT(ctl({"plot", log, "--dbc", "can0=" + dbc_, "-o", dbc_}), fails(1, "that is no page"));
    EXPECT_THAT(ctl({"plot", log, "--dbc", dbc_, "-o", page_}), fails(1, ".log:2: "));
    EXPECT_THAT(read_text(page_), HasSubstr("The log is damaged"));
    EXPECT_EQ(read_text(page_).find("<i>.log"), std::string::npos);

    std::string buses;
    for (int i = 0; i < 17; ++i) buses += fmt::format("(1.0) can{} 001#0000\n", i);
    EXPECT_THAT(ctl({"plot", folder_.write("b.log", buses), "--dbc", dbc_, "-o", page_}),
                fails(1, "more than 32 signals"));
}

}  // namespace
}  // namespace executor::test
