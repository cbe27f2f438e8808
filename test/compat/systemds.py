"""The installed SystemDS: its scripts, and what it prints for one of ours."""

import hashlib
import os
import re
import shlex
import subprocess
import threading
import zipfile
from pathlib import Path

END_OF_RUN = "@idle"
JVM_OPTIONS = "-Xmx2g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
OPENED_PACKAGES = ("java.nio", "java.io", "java.util", "java.lang", "java.lang.ref", "sun.nio.ch")


class SystemDS:
    """Runs scripts in one JVM, started on first need, and keeps their output on disk."""

    def __init__(self, packages: Path, folder: Path, cache: Path, seconds: int) -> None:
        self.packages, self.folder, self.cache, self.seconds = packages, folder, cache, seconds
        self.jar = packages / "systemds/SystemDS.jar"
        self.process: subprocess.Popen[str] | None = None

    def unpack_scripts(self, target: Path) -> None:
        with zipfile.ZipFile(self.jar) as jar:
            jar.extractall(target, [name for name in jar.namelist() if name.startswith("scripts/")])

    def output(self, script: str) -> str:
        code = re.sub(r"^#.*\n", "", script, flags=re.MULTILINE)
        named_files = sorted(path for path in self.folder.rglob("*.csv") if path.name in code)
        key = repr([self.jar.stat().st_size, code, [path.read_text() for path in named_files]])
        kept = self.cache / hashlib.sha256(key.encode()).hexdigest()
        if kept.exists():
            return kept.read_text()
        output, ended = self.run(script)
        if ended:
            self.cache.mkdir(parents=True, exist_ok=True)
            kept.write_text(output)
        return output

    def run(self, script: str) -> tuple[str, bool]:
        """What the script prints, and whether it came to an end in time."""
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        (self.folder / "case.dml").write_text(script)
        watchdog = threading.Timer(self.seconds, process.kill)
        watchdog.start()
        print("case.dml", file=process.stdin, flush=True)
        lines: list[str] = []
        while (line := process.stdout.readline()) and line.strip() != END_OF_RUN:
            lines.append(line)
        watchdog.cancel()
        if not line:
            self.close()
            lines.append(f"@failed it crashed, or ran for more than {self.seconds} s\n")
        return "".join(lines), bool(line)

    def start(self) -> subprocess.Popen[str]:
        class_path = f"{self.jar}:{self.packages}/systemds/lib/*:{self.packages}/pyspark/jars/*"
        command = ["java", *shlex.split(os.environ.get("SYSTEMDS_JVM", JVM_OPTIONS)), "-Dfile.encoding=UTF-8"]
        command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
        command += ["--add-modules=jdk.incubator.vector", "-cp", class_path]
        command += [str(Path(__file__).with_name("Resident.java")), END_OF_RUN]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
        )

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None
