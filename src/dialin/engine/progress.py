"""What a person sees while a search runs, in a terminal, a notebook or a log file."""

import html
import sys
from typing import Protocol

from dialin.analysis.text import counted, edit_notice, shown, shown_point, shown_time
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.stopping import INTERRUPTED, StopRules

_NEWS_PERIOD = 1.0  # the most seconds that any display holds back a new best


class Display(Protocol):
    period: float  # the least seconds between two calls of `show` that bring no new best

    def show(self, status: str, share: float | None) -> None: ...

    def close(self) -> None: ...


class TerminalBar:
    period = 0.1

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            # Rich shows what the objective prints above the bar, which is wrong if it was piped.
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = self._bar.add_task("", total=None)
        self._bar.start()

    def show(self, status: str, share: float | None) -> None:
        total = None if share is None else 1
        self._bar.update(self._task, description=status, completed=share, total=total)

    def close(self) -> None:
        self._bar.stop()


class NotebookBar:
    """Plain HTML, so it needs no widget extension and survives in a saved notebook."""

    period = 0.2

    def __init__(self) -> None:
        self._handle = sys.modules["IPython.display"].display({}, raw=True, display_id=True)

    def show(self, status: str, share: float | None) -> None:
        value = "" if share is None else f' value="{share:.3f}"'
        page = f"<progress{value}></progress> {html.escape(status)}"
        self._handle.update({"text/html": page, "text/plain": status}, raw=True)

    def close(self) -> None:
        self._handle.update({"text/plain": ""}, raw=True)


class LogLines:
    """Whole lines and no control codes."""

    period = 30.0

    def show(self, status: str, share: float | None) -> None:
        _say(f"dialin: {status}")

    def close(self) -> None:
        pass


class Progress:
    """The first failure, a resumed file and an interruption are told even when the bar is off."""

    def __init__(self, rules: StopRules, enabled: bool, is_resumed: bool) -> None:
        self._rules, self._enabled, self._is_resumed = rules, enabled, is_resumed
        self._display: Display | None = None
        self._n_found = self._n_run = 0
        self._shown_at = 0.0
        self._shown_best: Trial | None = None
        self._has_failure = False
        self._told: set[str | None] = set()  # causes from earlier calls of this program

    def open(self, history: History) -> None:
        self._n_found = history.n_counted - history.n_running
        if self._is_resumed:
            found = counted(self._n_found, "finished trial")
            if history.released:
                found += f" and {len(history.released):,} to run again"
            _say(f"dialin: resuming, found {found}")
        elif history.n_failed:
            self._told = {trial.cause for trial in history.trials}
        complete = (trial for trial in history.trials if trial.state is State.COMPLETE)
        if n_older := sum(history.predates_edit(trial.number) for trial in complete):
            _say(
                f"dialin: the objective was edited after {counted(n_older, 'trial')} of this study"
                " ran. If old and new results do not compare, start a new study."
            )
        if self._enabled:
            self._display = _display_for_here()
            if not isinstance(self._display, LogLines):
                self._show(history, self._display)

    def update(self, history: History, trial: Trial) -> None:
        self._n_run += 1
        if trial.state is State.FAILED and not (self._has_failure or trial.cause in self._told):
            self._has_failure = True
            cause, _, traceback = (trial.error or "").partition("\n")
            point = shown_point(history.labels[trial.number])
            _say(f"dialin: trial {trial.number} failed, with {point}\n{traceback or cause}")
        if display := self._display:
            is_news = history.best is not self._shown_best
            period = min(display.period, _NEWS_PERIOD) if is_news else display.period
            if self._rules.elapsed - self._shown_at >= period:
                self._show(history, display)

    def _show(self, history: History, display: Display) -> None:
        rules, done = self._rules, history.n_counted - history.n_running
        self._shown_at, self._shown_best = rules.elapsed, history.best
        shares = [done / rules.n_trials] if rules.n_trials else []
        shares += [rules.elapsed / rules.timeout] if rules.timeout else []
        status = f"{done:,}/{rules.n_trials:,} trials" if rules.n_trials else counted(done, "trial")
        display.show(_with_results(status, history), min(max(shares), 1) if shares else None)

    def close(self, history: History, stop_reason: str | None) -> None:
        if self._display:
            self._display.close()
        if self._display or self._is_resumed or stop_reason == INTERRUPTED:
            ran = f"ran {counted(self._n_run, 'trial')} in {shown_time(self._rules.elapsed)}"
            if self._n_found:
                ran = f"found {self._n_found:,}, {ran}"
            _say(f"dialin: {_with_results(ran, history)}")
            if history.best:
                _say(f"dialin: best params: {shown_point(history.labels[history.best.number])}")
            if stop_reason:
                _say(f"dialin: stopped because {stop_reason}")
        if notice := edit_notice(history, history.front):
            _say(f"dialin: the best may be stale. {notice}")


def _with_results(status: str, history: History) -> str:
    parts = [status]
    if history.n_failed:
        parts.append(f"{history.n_failed:,} failed")
    if best := history.best:
        parts.append(f"best {shown(best.value)} (trial {best.number})")
    elif history.front:
        parts.append(f"{len(history.front):,} on the Pareto front")
    return ", ".join(parts)


def _display_for_here() -> Display:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return NotebookBar()
    return TerminalBar() if sys.stderr and sys.stderr.isatty() else LogLines()


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
