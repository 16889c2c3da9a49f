"""A Java program that is not ours, after requests on loopback, against jcmd and -Xlog:gc."""

import re
import socket
import urllib.request
from pathlib import Path

import pytest

from ..harness.java import JavaProcess, Jvm, read_log
from ..harness.live import Beside, wait_until
from ..harness.programs import TIMEOUT, Unavailable
from ..harness.tools import column, rows
from .test_hotspot import check_histogram, check_stacks
from .test_hotspot_live import check_against, settle

pytestmark = pytest.mark.slow

HOME = Path("/usr/share/tomcat10")
SERVER = """<Server port="-1"><Service name="Catalina">
<Connector address="127.0.0.1" port="{port}"/>
<Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="0">
<Host name="localhost" appBase="webapps" autoDeploy="false"/></Engine></Service></Server>"""
SERVLETS = """<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0"><servlet>
<servlet-name>jsp</servlet-name><servlet-class>org.apache.jasper.servlet.JspServlet</servlet-class>
</servlet><servlet-mapping><servlet-name>jsp</servlet-name><url-pattern>*.jsp</url-pattern>
</servlet-mapping></web-app>"""


def start_tomcat(jvm, folder):
    if not HOME.exists():
        raise Unavailable("Tomcat is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for name, text in {
        "conf/server.xml": SERVER.format(port=port),
        "conf/web.xml": SERVLETS,
        "webapps/ROOT/index.jsp": "<%= 6 * 7 %>",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    process = JavaProcess(
        jvm,
        folder,
        "org.apache.catalina.startup.Bootstrap",
        options=[f"-Dcatalina.home={HOME}", f"-Dcatalina.base={folder}"],
        class_path=f"{HOME}/bin/bootstrap.jar:{HOME}/bin/tomcat-juli.jar",
    )
    return process, port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("jvm", [Jvm(17, "G1"), Jvm(25, "Parallel")], ids=str)
def test_tomcat(jvm, tmp_path):
    process, port = start_tomcat(jvm, tmp_path)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with process:
        wait_until(lambda: is_listening(port), "Tomcat")
        with Beside(process.pid, "gctrace") as tool:
            tool.next_row("gctrace.start")
            for _ in range(200):
                assert (
                    direct.open(f"http://127.0.0.1:{port}/index.jsp", timeout=TIMEOUT).read()
                    == b"42"
                )
            process.jcmd("GC.run")
            settle(process)
            lines = tool.finish(interrupt=True).rows("gctrace")
        threads = process.threads()
        histogram = process.histogram()
        dump = process.dump("snapshot")
    logged = read_log(process.log)
    indexes = sorted(column("index", lines))
    assert indexes == list(range(indexes[0], max(logged) + 1))
    check_against(lines, process.log, jvm)
    assert rows(dump, "verify") == []
    # Its timers go on allocating a little of the JDK's own classes.
    own = {name: total for name, total in histogram.items() if re.match(r"org\.|jakarta\.", name)}
    check_histogram(dump, own)
    # The threads of a timer take turns at waiting for it.
    idle = {key: each for key, each in threads.items() if "DelayedWorkQueue" not in str(each)}
    check_stacks(dump, {key: each for key, each in idle.items() if each[1] == "WAITING"})
    assert "org.apache" in " ".join(map(str, rows(dump, "leaks")))
    own_packages = rows(dump, "histogram --by package | where library == false")
    assert column("package", own_packages) == ["org.apache.jsp"]
