"""Files with a JSON object on each line."""

import pytest

import farout


def test_undecodable_bytes_in_json_lines(file):
    body = b"".join(b'{"who": "a\x81b", "x": %d}\n' % (n % 7) for n in range(30))
    farout.scan(path := file(body + b'{"x": 900}\n', "t.jsonl")).clean("drop", out := path.with_name("out.jsonl"))
    assert out.read_bytes() == body


def test_json_lines_that_share_no_keys_are_refused(file):
    with pytest.raises(farout.FaroutError, match="hardly share"):
        farout.scan(file("".join(f'{{"x": 1, "k{n}": {n}}}\n' for n in range(15_000)), "t.jsonl"))
