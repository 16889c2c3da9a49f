"""Makes real inputs for the fuzz targets, and runs each. Usage: BUILD SECONDS [TARGET...]"""

import gzip
import os
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..harness import corefile, hprof, jfr, jfr_writer, ledger, minidump, nettrace, packing
from ..harness import pdb, steps
from ..harness.programs import ROOT, compile_native, crash_native, publish
from ..harness.samples import SAMPLES, WINDOWS_SAMPLES, sample_dump
from ..harness.tools import coredig

RUNTIMES = [*SAMPLES, *WINDOWS_SAMPLES]
EXPRESSIONS = [
    'Shop.Store.Orders[7].Customer.Name == "Ada" && Shop.Store.Customers["Ada"].Id > 1.5e3',
    "*(WKS::generation (*)[5])&App!WKS::gc_heap::generation_table",
    "poi(&g_gc_lowest_address) % 512MiB ? sizeof(unsigned __int64) : -0n16 << (2 | ~'a')",
    'matches(Shop.Store.Awkward, "=*") || (object)00007ff7`e2c46fb0',
]


def small_cores(folder):
    """A real core with one page of each segment, as it is and packed."""
    core = crash_native(compile_native("fault.c", folder / "fault", "gcc"), folder).core
    small = corefile.shortened(core.read_bytes(), 4096)
    unnamed = small.replace(struct.pack("<I", corefile.NT_FILE) + b"CORE", b"????CORE")
    return [
        small,
        unnamed,
        gzip.compress(small),
        packing.apport(small),
        packing.zipped(core=small),
        *minidumps(folder),
    ]


def minidumps(folder):
    thrown = (100, 0xE06D7363, [0, 0, minidump.DATA, minidump.DATA], {"rip": minidump.PROGRAM})
    examples = [minidump.example(), minidump.example(is_full=False, exception=thrown)]
    plain = [each.write(folder / "seed.dmp").read_bytes() for each in examples]
    return [*plain, gzip.compress(plain[0]), packing.zipped(notes=b"text", dump=plain[1])]


def heap_dumps():
    example = hprof.Example().build()
    return [example, *(hprof.narrowed(example, each) for each in (True, False))]


def pdbs(folder):
    """Small blocks leave less padding for the fuzzer to waste its changes on."""
    built = (ledger.build(folder, level).with_suffix(".pdb") for level in ("-O0", "-O2"))
    return [pdb.join(pdb.split(each.read_bytes()), 512) for each in built]


def images(folder):
    """The first has each kind of unwind data, and the second a version."""
    assembly = publish("App", form="coreclr").with_suffix(".dll")
    return [steps.build(folder).read_bytes(), assembly.read_bytes()]


def flight_recordings(folder):
    """The small ones let the fuzzer reach their metadata, and the real ones have every event."""
    seeds = [jfr_writer.profiled(wall="0"), jfr_writer.profiled() * 2]
    for version in (8, 25):
        (folder / str(version)).mkdir()
        changes = {"ModuleExport#enabled": "false", "OldObjectSample#cutoff": "infinity"}
        seeds.append(jfr.record(version, folder / str(version), changes)[0].read_bytes())
    return seeds


def profiles(folder):
    """They are what coredig writes of a made-up recording, as pprof's reader gets them."""
    recording, packed = folder / "seed.jfr", folder / "seed.pb.gz"
    recording.write_bytes(jfr_writer.profiled(interval="0", wall="200000000"))
    for kind in ("cpu", "wall", "alloc"):
        coredig(recording, "-e", f"profile {kind} --output {packed}")
        yield gzip.decompress(packed.read_bytes())


def metadata():
    assembly = publish("App", form="coreclr").with_suffix(".dll").read_bytes()
    return [assembly[assembly.index(b"BSJB") :]]


def command_lines():
    examples = re.findall(r"`([^`\n]+)`", (ROOT / "docs/commands.md").read_text())
    return [each.encode() for each in {*examples, "~*k; dt a 1 | !b", "x/4gx $a # c", "rss > 5%"}]


def fuzz(name, build, seconds):
    with tempfile.TemporaryDirectory(prefix="coredig-fuzz-") as temporary:
        folder = Path(temporary)
        program = "runtime" if name in RUNTIMES else name
        environment = dict(os.environ)
        if program in ("runtime", "expression"):
            sample = name if name in RUNTIMES else "nativeaot"
            environment["COREDIG_FUZZ_DUMP"] = str(sample_dump(sample, folder).core)
        seeds = {
            "core": lambda: small_cores(folder),
            "expression": lambda: [each.encode() for each in EXPRESSIONS],
            "commands": command_lines,
            "hprof": heap_dumps,
            "jfr": lambda: flight_recordings(folder),
            "metadata": metadata,
            "minidump": lambda: minidumps(folder),
            "nettrace": lambda: nettrace.seeds(folder),
            "pe": lambda: images(folder),
            "pdb": lambda: pdbs(folder),
            "pprof": lambda: profiles(folder),
            "runtime": lambda: [os.urandom(256) for _ in range(4)],
        }[program]()
        corpus = build / "corpus" / name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
        options = [f"-max_total_time={seconds}", "-timeout=30", f"-artifact_prefix={build}/{name}-"]
        done = subprocess.run(
            [build / f"fuzz-{program}", *options, corpus], env=environment, stderr=subprocess.PIPE
        )
    lines = done.stderr.decode(errors="replace").splitlines()
    print(f"{name}:", *lines[-80 if done.returncode else -1 :], sep="\n  ", flush=True)
    return done.returncode == 0


build, seconds, *names = sys.argv[1:]
names = names or [
    "core",
    "expression",
    "commands",
    "metadata",
    "minidump",
    "nettrace",
    "pe",
    "pdb",
    "hprof",
    "jfr",
    "pprof",
    *RUNTIMES,
]
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    results = list(pool.map(lambda name: fuzz(name, Path(build).resolve(), seconds), names))
sys.exit(not all(results))
