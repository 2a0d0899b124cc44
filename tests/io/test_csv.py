import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum import InputError
from fastsum.io.formats.delimited import Dialect, cut_records
from fastsum.reference import delimited as reference

PIECES = st.sampled_from([b",", b'"', b'""', b"\n", b"\r", b"\r\n", b"\\", b" ", b"a", b"\x0b", b"b" * 61])


def cut(data, dialect, final):
    ends, regular = np.empty(data.count(b"\n") + 1, np.int64), np.empty(data.count(b"\n") + 1, bool)
    count = cut_records(np.frombuffer(data, np.uint8), dialect, final, ends, regular)
    return list(zip(ends[:count].tolist(), regular[:count].tolist(), strict=True))


@given(
    st.lists(PIECES, max_size=40).map(b"".join),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.integers(1, 3),
    st.integers(0, 200),
)
def test_kernel_matches_reference(data, bare, escapes, padded, width, known):
    dialect = Dialect(ord(","), ord("\\") if escapes else -1, padded, width, bare)
    records = cut(data, dialect, True)
    assert records == reference.cut_records(data, b",", escapes, padded, width, bare)
    early = cut(data[:known], dialect, False)
    assert early == records[: len(early)]


@given(
    st.lists(st.text('ab,;\t"\n é', min_size=1), max_size=30),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(save, small_chunks, texts, delimiter, quoting):
    texts = [text.replace("\t", " ") if "\n" in text else text for text in texts]  # it could pass for whole rows
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([("id", "text"), *enumerate(texts)])
    assert fastsum.read(save("posts.csv", content.getvalue()))["text"].to_pylist() == texts


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("My export\n\nsep=;\nid;Text \n1;a,b\n;\n\n2;c\n", ["a,b", "c"]),
        ('id, text\n1, "a, b"\n', ["a, b"]),
        ("text\nhello, world\n\nbye\n", ["hello, world", "bye"]),
        ("id,text\n1,a\nid,text\n2,b,,\n", ["a", "b"]),
        ("id,text\n1,a\rb\n", ["a b"]),
        ('id,text\n1,5" of snow\n2,"Hi" he said\n3,"a "b" c, d"\n', ['5" of snow', '"Hi" he said', 'a "b" c, d']),
        ('id\ttext\n1\t"open\n2\t"b"\n', ['"open', "b"]),
        ('id,text\n1,"a \\"b\\", c"\n', ['a "b", c']),
        ("id,text,x,x\n1,a,\n2,b,\n3,c,\n4,d,,y\n", ["a", "b", "c", "d"]),
        ("id,text\n1,\n2,NA\n", [None, "NA"]),
        ("id,text\n", []),
        ('id\ttext\n1\t"We win\n2\tflood\n3\ta 55"\n', ['"We win', "flood", 'a 55"']),
        ('id\ttext\n1\t"a ""b"" c"\n2\t"Scores:\nSpain\t2"\n', ['a "b" c', "Scores:\nSpain\t2"]),
        ("subreddit,title,body\nx,A thread,A comment\n", ["A comment"]),
        ('id,text\r\r\n1,"a, b"\r\r\n2,"c\r\nd"\r\r\n3,e\r\r\n', ["a, b", "c\nd", "e"]),
        ("id,text,full_text\n1,short,\n2,cut…,whole\n", ["short", "whole"]),
        ("title,comms_num,body\nA link,1,\nA title,2,Its body\n", ["A link", "A title\n\nIts body"]),
    ],
)
def test_dialects(save, caplog, content, texts):
    assert fastsum.read(save("posts.csv", content))["text"].to_pylist() == texts
    assert not caplog.text


def test_a_broken_row_does_not_take_its_neighbours(save, caplog):
    content = 'id,text,lang\n1,"a\nb",en\n2,"open,en\n3,"c",en\n4,d,e,en\n5,f,en\n6,g,en\n7,"cut'
    assert fastsum.read(save("posts.csv", content))["id"].to_pylist() == ["1", "3", "5", "6"]
    assert [message.split(".csv, ")[1] for message in caplog.messages] == [
        "line 4: skipped a record, because a quote is not closed",
        "line 6: skipped a record, because it has 4 fields, not 3",
        "line 9: skipped a record, because it is cut off",
    ]


@pytest.mark.parametrize("name", ["posts.csv", "posts.txt"])
def test_a_table_without_known_names(save, name):
    path = save(name, "n\tsaid\n1\thello\n2\ttext\n3\tbye\n")
    with pytest.raises(InputError, match=r"--text.*'n', 'said'"):
        fastsum.read(path)
    assert fastsum.read(path, text="said")["text"].to_pylist() == ["hello", "text", "bye"]
    assert fastsum.read(path, text="column2")["text"].to_pylist() == ["said", "hello", "text", "bye"]


def test_sentences_with_commas_are_plain_text(save):
    posts = ["Well, a message, finally", '"Rain", they said, again', "one, two, three", "message"]
    assert fastsum.read(save("posts.txt", "\n".join(posts)))["text"].to_pylist() == posts


def test_own_columns(save, small_chunks):
    source = fastsum.Corpus(save("posts.csv", "text,likes\n" + "a,1\nb,\n" * 100))
    assert source.names() == ["text", "likes"]
    assert source.column("likes").to_pylist() == [1, None] * 100
