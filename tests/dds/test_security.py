"""DDS Security, with certificates that are made here."""

import subprocess
from pathlib import Path

import pytest
from boards import COUNT, count, wait_for

PLUGINS = [path.parent for path in Path("/usr/lib").glob("*/libddsc*/libdds_security_auth.so*")]
DOMAINS = "<domains><id>0</id></domains>"
GOVERNANCE = f"""<dds><domain_access_rules><domain_rule>{DOMAINS}
<allow_unauthenticated_participants>false</allow_unauthenticated_participants>
<enable_join_access_control>true</enable_join_access_control>
<discovery_protection_kind>ENCRYPT</discovery_protection_kind>
<liveliness_protection_kind>ENCRYPT</liveliness_protection_kind>
<rtps_protection_kind>SIGN</rtps_protection_kind>
<topic_access_rules><topic_rule><topic_expression>*</topic_expression>
<enable_discovery_protection>true</enable_discovery_protection>
<enable_liveliness_protection>true</enable_liveliness_protection>
<enable_read_access_control>true</enable_read_access_control>
<enable_write_access_control>true</enable_write_access_control>
<metadata_protection_kind>ENCRYPT</metadata_protection_kind><data_protection_kind>ENCRYPT</data_protection_kind>
</topic_rule></topic_access_rules></domain_rule></domain_access_rules></dds>"""
TOPICS = "<topics><topic>rt/*</topic></topics>"
PERMISSIONS = f"""<dds><permissions><grant name="all"><subject_name>CN=board</subject_name>
<validity><not_before>2020-01-01T00:00:00</not_before><not_after>2100-01-01T00:00:00</not_after></validity>
<allow_rule>{DOMAINS}<publish>{TOPICS}</publish><subscribe>{TOPICS}</subscribe></allow_rule>
<default>DENY</default></grant></permissions></dds>"""


def make_config(folder):
    """With an authority of its own."""
    folder.mkdir()
    (folder / "governance.xml").write_text(GOVERNANCE)
    (folder / "permissions.xml").write_text(PERMISSIONS)
    key = "req -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    sign = "smime -sign -text -signer ca.pem -inkey ca.key"
    for command in (
        f"{key} -x509 -subj /CN=authority -keyout ca.key -out ca.pem",
        f"{key} -subj /CN=board -keyout board.key -out board.csr",
        "x509 -req -in board.csr -CA ca.pem -CAkey ca.key -set_serial 1 -out board.pem",
        f"{sign} -in governance.xml -out governance.p7s",
        f"{sign} -in permissions.xml -out permissions.p7s",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)

    def library(name, function):
        path = next(PLUGINS[0].glob(f"libdds_security_{name}.so*"))
        return f'<Library path="{path}" initFunction="init_{function}" finalizeFunction="finalize_{function}"/>'

    def files(**names):
        return "".join(f"<{tag}>file:{folder / name}</{tag}>" for tag, name in names.items())

    return f"""<CycloneDDS><Domain Id="any"><Security>
<Authentication>{library("auth", "authentication")}
{files(IdentityCA="ca.pem", IdentityCertificate="board.pem", PrivateKey="board.key")}</Authentication>
<AccessControl>{library("ac", "access_control")}
{files(PermissionsCA="ca.pem", Governance="governance.p7s", Permissions="permissions.p7s")}</AccessControl>
<Cryptographic>{library("crypto", "crypto")}</Cryptographic></Security></Domain></CycloneDDS>"""


@pytest.fixture
def config(tmp_path):
    if not PLUGINS:
        pytest.skip("this Cyclone DDS has no security plugins where Debian has them")
    return make_config(tmp_path / "ours")


def test_a_peer_with_no_certificate_or_a_strange_one_gets_nothing_and_changes_nothing(board, other, config, tmp_path):
    board.wire(other)
    (tmp_path / "secure.xml").write_text(config)
    relay = board.relay("--dds-interface", "eth0", "--dds-config", tmp_path / "secure.xml")
    *strangers, (writer, reader) = (
        (
            other.peer("write", "rt/in/count", COUNT, interface="eth0", config=each),
            other.peer("read", "rt/out/count", COUNT, "best_effort", interface="eth0", config=each),
        )
        for each in ("", make_config(tmp_path / "strange"), config)
    )
    assert relay.until_matched("count_in", "count_out")["secure"]

    def exchange():
        for stranger, _ in strangers:
            stranger.write(count(666))
        writer.write(count(1))
        return len(reader.counts()) >= 10

    wait_for(exchange)
    dds = relay.finish()["dds"]
    assert {number for number, _ in reader.counts()} == {1}
    assert (dds["subscribe"]["count_in"]["matched"], dds["publish"]["count_out"]["matched"]) == (1, 1)
    assert dds["subscribe"]["count_in"]["lost"] == 0
    for _, stranger in strangers:
        assert stranger.process.poll() is None and stranger.samples() == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('Id="any"', 'Id="7"', "has <Security>, but that is not in effect"),
        ("board.key", "lost.key", "Cyclone DDS does not start"),
        ("Cryptographic", "Cryptic", "Cryptic: unknown element"),
    ],
)
def test_it_does_not_start_with_less_security_than_it_was_given(board, config, tmp_path, old, new, message):
    (tmp_path / "broken.xml").write_text(config.replace(old, new))
    relay = board.relay("--dds-config", tmp_path / "broken.xml")
    assert relay.process.wait(30) == 1
    assert message in relay.text()
