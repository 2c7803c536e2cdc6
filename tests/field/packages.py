"""Real programs, unpacked into a cache. Nothing is installed, so no service starts."""

import fcntl
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Unavailable(Exception):
    """This machine cannot have the program, so its cases are skipped."""


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


@dataclass(frozen=True)
class Build:
    name: str
    packages: str = ""
    symbols: bool = False  # Only builds with symbols can be expected to share a signature.

    def root(self, cache):
        root, stamp = cache / self.name, cache / f"{self.name}.done"

        def is_there():
            return stamp.exists() and stamp.read_text() == self.packages

        if is_there():
            return root
        # Builds share the folders that their packages are downloaded to.
        with open(cache / "lock", "w", encoding="utf-8") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_there():
                shutil.rmtree(root, ignore_errors=True)
                self.fetch(root)
                stamp.write_text(self.packages)
        return root

    def environment(self, root):
        return {"PATH": f"{root}/bin:/usr/bin:/bin"}


class System(Build):
    """What the `field` set of scripts/install-packages provides."""

    def root(self, cache):
        return Path("/usr")


class Conda(Build):
    def fetch(self, root):
        if not shutil.which("micromamba"):
            raise Unavailable("micromamba is not installed")
        call("micromamba", "create", "-qy", "-p", root, "--override-channels", "-c", "conda-forge",
             *self.packages.split())


class Debian(Build):
    """The packages, and those of their dependencies that the system lacks."""

    def fetch(self, root):
        state = root.parent / "apt"
        apt = ["apt-get", "-qq", "-c", state / "config"]
        if not (state / "updated").exists():
            for folder in "lists", "archives":
                (state / folder / "partial").mkdir(parents=True, exist_ok=True)
            (state / "config").write_text(
                f'Dir::State::Lists "{state}/lists"; Dir::Cache "{state}"; Debug::NoLocking "1";\n'
                'Dir::Cache::pkgcache "pkgcache.bin";\n'
                "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")
            call(*apt, "update")
            (state / "updated").touch()
        call(*apt, "install", "--download-only", "--reinstall", "--no-install-recommends",
             *self.packages.split())
        for package in (state / "archives").glob("*.deb"):
            call("dpkg", "-x", package, root)
            package.unlink()

    def environment(self, root):
        # Installing would link BLAS and LAPACK into the folder above theirs.
        libraries = [*root.glob("**/lib/*-linux-gnu"), root / "usr/lib",
                     *root.glob("usr/lib/*/blas"), *root.glob("usr/lib/*/lapack")]
        return {
            "PATH": f"{root}/usr/bin:{root}/usr/sbin:{root}/usr/lib/postgresql/15/bin:/usr/bin:/bin",
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
        }
