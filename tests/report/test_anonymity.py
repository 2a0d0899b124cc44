"""An anonymous page names no account."""

import pytest

from fastsum.report.anonymity import AccountNames, masked


@pytest.mark.parametrize("name", ["wren.bsky.social", "Wren-2.BSKY.social", "did:plc:wren"])
def test_a_bluesky_account_is_masked_without_its_at_sign(name):
    text = f"Ask {name}, who saw the ferry."
    assert masked(text) == "Ask @…, who saw the ferry."
    assert AccountNames([text]).are_in("wren")
