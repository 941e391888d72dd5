"""What `cmake --install` and the Debian package put in place."""

import os
import re
import unittest

import numpy as np
from PIL import Image

from program import PROGRAM, ROOT, ProgramTest, blocks, picture

BUILD = os.environ["TL_BUILD_DIR"]
PACKAGING = ROOT / "packaging"


class Install(ProgramTest):
    def run_the_manuals(self, command):
        (self.folder / "build").symlink_to(BUILD)
        self.environment["HOME"] = str(self.folder)
        (block,) = (block for block in blocks("install.md", "sh") if block.startswith(command))
        self.call("-ec", block, program="bash")

    def assertWorksFrom(self, prefix):
        Image.fromarray(picture()).save(self.folder / "photo.png")
        for example in ("five_operations", "your_own_kernel"):
            chain = ["--pipeline", prefix / f"share/tensorloupe/examples/{example}.json", "--allow-kernels"]
            self.call("run", "photo.png", *chain, "-o", "built.npy", "--force")
            installed = prefix / "bin/tensorloupe"
            self.call("run", "photo.png", *chain, "-o", "installed.npy", "--force", program=installed)
            np.testing.assert_array_equal(self.load("installed.npy"), self.load("built.npy"))
        for program in (installed, *(prefix / "lib/tensorloupe").iterdir()):
            self.assertNotIn(BUILD, self.call("-d", program, program="readelf").stdout)

    def test_an_installation_runs_the_examples_and_joins_the_desktop(self):
        self.run_the_manuals("cmake --install")
        prefix = (self.folder / ".local").rename(self.folder / "moved prefix")
        self.assertWorksFrom(prefix)
        entry = prefix / "share/applications/tensorloupe.desktop"
        self.assertEqual(self.call(entry, program="desktop-file-validate").stdout, "")
        self.assertTrue((prefix / "share/icons/hicolor/scalable/apps/tensorloupe.svg").is_file())
        self.call(prefix / "share/mime", program="update-mime-database")
        for mime_type in (prefix / "share/mime/types").read_text().split():
            self.assertIn(mime_type + ";", entry.read_text())

    def test_the_package_runs_the_examples_and_names_what_it_loads(self):
        self.run_the_manuals("cpack")
        (package,) = self.folder.glob("*.deb")
        depends = self.call("--field", package, "Depends", program="dpkg-deb").stdout
        codecs = ("libopenimageio", "libtiff", "libnetpbm", "libcfitsio", "libdcmtk", "libavif", "libjxl")
        for name in (*codecs, "libqt6svg6", "libqt6widgets6", "opencl-icd", "qt6-qpa-plugins"):
            self.assertIn(name, depends)
        self.call("--extract", package, "root", program="dpkg-deb")
        self.assertWorksFrom(self.folder / "root/usr")

    def test_the_manual_page_has_every_command_and_option(self):
        page = self.call(
            "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", PACKAGING / "tensorloupe.1", program="groff"
        )
        self.assertEqual(page.stderr, "")
        commands = self.completions("")
        self.assertIn("explain", commands)
        for command in commands:
            for word in (command, *self.completions(command, "--")):
                self.assertRegex(page.stdout, rf"\s{word}[\s,]")
        Image.fromarray(picture()).save(self.folder / "photo.png")
        self.environment["PATH"] = f"{os.path.dirname(PROGRAM)}:{os.environ['PATH']}"
        self.call("-ec", re.search("EXAMPLES\n(.*?)\n\n", page.stdout, re.DOTALL)[1], program="bash")

    def completions(self, *words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _tensorloupe "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        return self.call(
            "-c", script, PACKAGING / "completion.bash", PROGRAM, *words, program="bash"
        ).stdout.split()

    def test_bash_completes(self):
        self.assertEqual(self.completions("co"), ["compare"])
        self.assertEqual(
            self.completions("run", "--s"),
            ["--stored-orientation", "--step", "--set", "--sweep", "--skip-existing", "--shard"],
        )
        self.assertEqual(self.completions("run", "--o"), ["--output"])
        self.assertEqual(self.completions("bench", "--step", "space"), ["space_to_batch", "space_to_depth"])
        self.assertEqual(self.completions("photo.png", "--device", "re"), ["reference"])


if __name__ == "__main__":
    unittest.main()
