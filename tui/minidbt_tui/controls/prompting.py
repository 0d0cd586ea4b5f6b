"""Asks a question on the bottom line, and takes the keys until it is answered."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt_tui.controls.control import Control

if TYPE_CHECKING:
    from minidbt_tui.widgets.prompt import Prompt, Question

_OWN_KEYS = ("enter", "escape", "ctrl+c", "up", "down", "tab", "shift+tab")


class Prompting(Control):
    _prompt: Prompt | None = None

    @property
    def is_open(self) -> bool:
        return self._prompt is not None

    async def ask(self, question: Question) -> None:
        from minidbt_tui.widgets.prompt import Prompt

        prompt = self._prompt = Prompt(question)
        self.bench.footer.display = False
        await self.bench.mount(prompt)
        self.bench.set_focus(prompt.input)
        prompt.input.select_all()

    async def press(self, key: str) -> bool:
        """False leaves the key to be typed."""
        if (prompt := self._prompt) is None or key not in _OWN_KEYS:
            return False
        question, text = prompt.question, await prompt.text()
        with self.bench.guard():
            if key == "enter":
                self.close()
                question.answered(text)
            elif key in ("escape", "ctrl+c"):
                self.close()
                if question.abandoned:
                    question.abandoned()
            elif key in ("up", "down"):
                step = -1 if key == "up" else 1
                if question.changed:
                    self.bench.model_tree.move(0, step)  # through what the filter shows so far
                else:
                    prompt.recall(step)
        return True

    def typed(self) -> None:
        if self._prompt and self._prompt.question.changed:
            self._prompt.question.changed(self._prompt.input.value)

    def close(self) -> None:
        if prompt := self._prompt:
            self._prompt, prompt.display, self.bench.footer.display = None, False, True
            self.bench.panes.focus(self.bench.panes.view)
            prompt.remove()
