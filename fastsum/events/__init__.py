"""What happened, and when.

A timeline is made in four stages. `docs/timelines.md` explains their rules, and `rules` has their tunable values.

1. Count the posts by window. `volumes` is the counter, and `counting` fills it from a corpus. `choice` picks the window
   sizes that suit a range.
2. Find the bursts. `detector` takes posts in time order, from `replay` for a corpus or from `log` for a stream. It
   weighs them (`weights`), and runs one `level` for each window size. The kernel is in `watch`, which moves a level's
   clock and has `bursts` judge each `span` of windows. `describe` fills in a burst's record, and
   `burst_records` holds those.
3. Keep one burst for each event (`front_page`), with a headline (`headlines`).
4. Write its search (`searches`), follow that until it subsides (`lives`), drop the talk before the event
   (`run_ups`), and rank it (`ranking`, `calendar`).

A *burst* is what the detector finds, and a *story* is what the last two stages make of one. `stories` runs those two,
and `ticker` takes their place for a stream's live news. `paper` has Sumblr's detectors.
"""
