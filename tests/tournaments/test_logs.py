from hn_tournaments.logs import cut_log


def test_a_long_log_keeps_its_start_and_its_end_however_it_arrives():
    lines = [b"line %d\n" % number for number in range(1000)]
    in_parts = b""
    for line in lines:
        in_parts = cut_log(in_parts + line, 200)
    assert in_parts == cut_log(b"".join(lines), 200)
    assert in_parts.startswith(b"line 0\n")
    assert in_parts.endswith(b"line 999\n")
    assert (in_parts.count(b"left out"), len(in_parts) <= 200) == (1, True)
    assert cut_log(b"x" * 200, 200) == b"x" * 200
