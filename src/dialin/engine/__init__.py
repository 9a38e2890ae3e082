"""Running a search: which trial starts, answering its reports, recording its end, when to stop."""
