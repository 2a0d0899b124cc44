"""Arguments, arrays, threads, progress and wording, for every layer."""
