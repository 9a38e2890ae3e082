"""What a row says of how its trial ended, in the words of people and of other tools."""

import re

from dialin.cli.sheets.cells import BLANKS, unguarded
from dialin.cli.sheets.columns import ERROR, OTHER_TITLES, STATE, folded_title
from dialin.core.trial import State

# Ray Tune's "terminated" is left out: it covers both the complete and the pruned.
_WORDS = {
    State.COMPLETE: "complete completed done finished ok success successful succeeded valid ✓ ✔",
    State.FAILED: "failed fail failure error errored crashed killed aborted diverged invalid"
    " spoiled spoilt timeout timedout oom outofmemory",
    State.PRUNED: "pruned stopped earlystopped stoppedearly cancelled canceled abandoned"
    " interrupted",
    State.RUNNING: "running waiting pending queued scheduled planned todo started inprogress"
    " ongoing paused incomplete unfinished open new",
}
_STATES = {word: state for state, words in _WORDS.items() for word in words.split()}
_EVERYDAY_WORDS = ("open", "new", "planned", "scheduled", "started")
_PREFIX = re.compile(r"^(\w*(state|status)\.|status_)", re.IGNORECASE)  # as in TrialState.PRUNED
_DETAIL = re.compile(r"[(:,;]| - ")  # as in "failed (out of memory)"
_YES = ("yes", "y", "true", "1", "x")
_NO = ("no", "n", "false", "0")
_NO_ERROR = (*BLANKS, *_NO, "", "0.0", "none", "null", "nan", "ok")
_ERROR_BAR = re.compile(r"(?:±|\+/?-) ?[.,]?\d.*|[\d.,]+ ?%")
_EXIT_TITLES = ("exitcode", "exitstatus", "returncode")
# Flags that are also set on runs that are complete, or are settings.
_HARMLESS_FLAGS = ("stopped", "earlystopped", "stoppedearly", "timeout", *_EVERYDAY_WORDS)


def state_named(text: str) -> State | None:
    word, *details = _DETAIL.split(_PREFIX.sub("", text.strip()), maxsplit=1)
    state = _STATES.get(folded_title(word).rstrip(".!"))
    if details and state is State.COMPLETE:  # "done (first half)"
        return None
    return state


def read_state(text: str) -> State | None:
    """`None` for a blank."""
    if text.strip().lower() in ("", *BLANKS):
        return None
    if state := state_named(text):
        return state
    raise ValueError(
        f"{text.strip()!r} is not a state that Dialin knows. Write complete, failed, pruned or"
        " running, or rename the column if it holds something else."
    )


def is_error(text: str) -> bool:
    """Whether a cell under `error` tells of one, unlike "none" or "±0.2"."""
    word = text.strip().lower()
    return word not in _NO_ERROR and not _ERROR_BAR.fullmatch(unguarded(word))


def casts_doubt(title: str, text: str, has_state: bool) -> bool:
    """Whether a cell of some other column may say that its row did not finish."""
    title, word = folded_title(title), text.strip().lower()
    if has_state and OTHER_TITLES.get(title) != STATE:
        return False
    if state_named(text) not in (None, State.COMPLETE) and word not in _EVERYDAY_WORDS:
        return True
    if title in _EXIT_TITLES or OTHER_TITLES.get(title) == ERROR:
        return is_error(text)
    flag = title.removeprefix("is")
    if flag not in _STATES or flag in _HARMLESS_FLAGS:
        return False
    return word in (_NO if _STATES[flag] is State.COMPLETE else _YES)
