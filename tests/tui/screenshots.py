"""Takes the pictures in docs/images from the sample: python -m tests.tui.screenshots"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from tests.support.projects import REPOSITORY, copy_sample
from tests.tui.driver import opened


def save(ui, name):
    picture = ui.app.export_screenshot(title="minidbt-tui", simplify=True)
    # Without the links to a web font, so that showing the picture fetches nothing.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)  # some viewers drop leading spaces
    picture = picture.replace(
        "font-variant-east-asian", "font-variant-ligatures: none; font-variant-east-asian"
    )
    (REPOSITORY / "docs/images" / name).write_text(picture, encoding="utf-8")


async def take(project):
    async with opened(project, size=(150, 44)) as ui:
        await ui.press("B", "f", "f")
        save(ui, "build.svg")
        await ui.press("w")
        save(ui, "debugger.svg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"MINIDBT_CONFIG_DIR": scratch, "MINIDBT_CACHE_DIR": scratch}
        os.environ.pop("NO_COLOR", None)
        asyncio.run(take(copy_sample(Path(scratch, "sample"))))
