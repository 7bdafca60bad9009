"""Logs of lm-evaluation-harness give each item, set and model its own scores, or are refused."""

import gzip
import json

import pytest

import heldout
from heldout.contamination.reading.benchmark import read_benchmark
from heldout.contamination.reading.item_results import read_item_results
from tests.contamination.harness import ARRAYS, NO_FILTER, VERSIONS, write_run

every_version = pytest.mark.parametrize("version", VERSIONS)


def questions(topic, size=10):
    return [
        {
            "question": f"What does rule {n} of {topic} say?",
            "choices": [f"Keep {n}", f"Drop {n}"],
            "answer": "B",
        }
        for n in range(size)
    ]


def task(topic, right, size=10):
    return questions(topic, size), [n < right for n in range(size)]


def scores_of(source, items, fields=("question",), score=None):
    results, notes = read_item_results(source, score, read_benchmark(items, fields))
    found = {}
    for model, row, correct in results.select("model", "row", "correct").rows():
        found.setdefault(model, {})[row] = correct
    return found, " ".join(notes)


def gaps_of(source, **settings):
    report = heldout.gap(source, **settings)
    return {model.model: (model.public, model.fresh) for model in report.models}, " ".join(report.notes)


@every_version
def test_a_groups_lines_find_their_items_and_other_tasks_are_left_out(tmp_path, version):
    tasks = {"quiz_art": task("art", 3), "quiz_law": task("law", 6)}
    write_run(tmp_path, tasks, version=version, groups={"quiz": list(tasks)})
    write_run(tmp_path / "more", {"sums": task("sums", 5)}, version=version, metric="perplexity")
    items = [item for pair in zip(questions("law"), questions("art"), strict=True) for item in pair]
    found, notes = scores_of(tmp_path, items, score="acc")
    assert found == {"org/a": {row: row // 2 < (3 if row % 2 else 6) for row in range(20)}}
    assert "not of this benchmark: the logs of sums" in notes


def test_a_filtered_and_limited_task_scores_only_its_items(tmp_path):
    items = questions("art", 20)
    write_run(tmp_path, {"odd": (items[1::2], [1, 0, 0, 1])}, limit=4)
    found, notes = scores_of(tmp_path, items)
    assert found == {"org/a": {1: 1, 3: 0, 5: 0, 7: 1}}
    assert "cover 4 of the 20 items" in notes


def test_a_sample_of_several_tasks_is_scored(tmp_path):
    write_run(tmp_path, {topic: task(topic, 5) for topic in ("art", "law", "war")})
    found, notes = scores_of(tmp_path, [questions("war")[9], questions("art")[2], questions("law")[7]])
    assert (found, "Left out 27 questions" in notes) == ({"org/a": {0: 0, 1: 1, 2: 0}}, True)


def test_renamed_and_reformatted_fields_still_match(tmp_path):
    items = [item | {"question": f"[header] {item['question']} [step] Say so."} for item in questions("art")]
    docs = [
        {
            "query": f"Q: {item['question'].upper()}.  say so\nA:",
            "options": {"text": item["choices"]},
            "gold": 1,
        }
        for item in reversed(questions("art"))
    ]
    write_run(tmp_path, {"art": (docs, [1] + [0] * 9)})
    found, _ = scores_of(tmp_path, items, ["question", "choices", "answer"])
    assert found == {"org/a": {row: row == 9 for row in range(10)}}


@pytest.mark.parametrize("fields", [["question"], ["question", "choices"]])
def test_the_same_question_is_told_apart_by_its_choices(tmp_path, fields):
    choices = [["red", "green"], ["green", "red"], ["red", "blue"], ["one", "two"]]
    items = [{"question": "Which is true?", "choices": each} for each in choices]
    write_run(tmp_path, {"quiz": (items[::-1], [0.4, 0.3, 0.2, 0.1])})
    assert scores_of(tmp_path, items, fields)[0] == {"org/a": {0: 0.1, 1: 0.2, 2: 0.3, 3: 0.4}}
    assert scores_of(tmp_path, items[1:3], fields)[0] == {"org/a": {0: 0.2, 1: 0.3}}


def test_duplicates_each_get_a_line_and_a_doubtful_item_none(tmp_path):
    items = [*questions("art", 4), questions("art")[0]]
    write_run(tmp_path, {"quiz": (items, [1, 1, 1, 1, 0])})
    assert scores_of(tmp_path, items)[0] == {"org/a": {0: 1, 1: 1, 2: 1, 3: 1, 4: 0}}
    found, notes = scores_of(tmp_path, items[:4])
    assert (found, "different scores" in notes) == ({"org/a": {1: 1, 2: 1, 3: 1}}, True)


@pytest.mark.parametrize("other", ["What is {} - 7 in all?", "Who won in the year {}?"])
def test_a_log_of_another_benchmark_is_refused(tmp_path, other):
    items = [{"question": f"What is {n} + 7 in all?"} for n in range(10)]
    write_run(tmp_path, {"other": ([items[0], *({"question": other.format(n)} for n in range(9))], [1] * 10)})
    with pytest.raises(heldout.HeldoutError, match="The logs of other are not of"):
        scores_of(tmp_path, items)


@pytest.mark.parametrize("changed", ["Who broke it first?", "{} Tom has read seven other long books today."])
def test_a_log_of_a_benchmark_that_was_made_from_this_one_is_refused(tmp_path, changed):
    items = questions("art")
    docs = [{"question": changed.format(item["question"]), "seed": item["question"]} for item in items]
    write_run(tmp_path, {"other": (docs, [1] * 10)})
    with pytest.raises(heldout.HeldoutError, match="The logs of other are not of"):
        scores_of(tmp_path, items)


def test_two_ways_of_asking_the_same_items_stay_apart(tmp_path):
    tasks = {
        "art": task("art", 10),
        "law": task("law", 10),
        "art_cot": task("art", 0),
        "law_cot": task("law", 0),
    }
    write_run(tmp_path, tasks, groups={"plain": ["art", "law"], "cot": ["art_cot", "law_cot"]})
    found, _ = scores_of(tmp_path, questions("art") + questions("law"))
    assert found == {"org/a (plain)": dict.fromkeys(range(20), 1), "org/a (cot)": dict.fromkeys(range(20), 0)}


def test_without_docs_only_ids_that_count_the_benchmark_are_taken(tmp_path):
    art, _, _ = write_run(tmp_path, {"art": ([None] * 2, [1, 0]), "law": ([None] * 2, [0, 0])})
    assert scores_of(art, questions("art", 2))[0] == {"org/a": {0: 1, 1: 0}}
    for source, size in [(tmp_path, 2), (art, 4)]:
        with pytest.raises(heldout.HeldoutError, match="have no `doc`"):
            scores_of(source, questions("art", size))


def test_joined_logs_count_each_question_once_and_never_two_runs(tmp_path):
    tasks = {"art": task("art", 3), "law": task("law", 6), "again": task("art", 4)}
    art, law, again = (log.read_text() for log in write_run(tmp_path, tasks)[:3])
    (tmp_path / "all.jsonl").write_text(art + law + art)
    found, notes = scores_of(tmp_path / "all.jsonl", questions("art") + questions("law"))
    assert ([sum(each.values()) for each in found.values()], "Dropped 10 repeated" in notes) == ([9], True)
    (tmp_path / "all.jsonl").write_text(art + again)
    with pytest.raises(heldout.HeldoutError, match="line 14 gives another score"):
        scores_of(tmp_path / "all.jsonl", questions("art"))


@every_version
def test_a_group_is_one_set(tmp_path, version):
    tasks = {"art": task("art", 9), "law": task("law", 6, 30), "new": task("new", 2)}
    groups = {"quiz": ["humanities", "law"], "humanities": ["art", "law"]}
    _, law, _, _ = write_run(tmp_path, tasks, version=version, groups=groups)
    assert gaps_of(tmp_path, public="quiz")[0] == {"org/a": (15 / 40, 0.2)}
    assert gaps_of(tmp_path, public="art", fresh="new")[0] == {"org/a": (0.9, 0.2)}
    with pytest.raises(heldout.HeldoutError, match="both hold art"):
        gaps_of(tmp_path, public="quiz", fresh="art")
    law.unlink()
    with pytest.raises(heldout.HeldoutError, match="no log of law, in the group quiz"):
        gaps_of(tmp_path, public="quiz")


def test_a_limit_and_repeated_questions_are_told(tmp_path):
    tasks = {"one": task("art", 9), "two": task("art", 9), "fresh": task("new", 2)}
    write_run(tmp_path, tasks, groups={"public": ["one", "two"]}, limit=4)
    _, notes = gaps_of(tmp_path)
    assert "public for org/a cover 8 of the 20" in notes
    assert "repeat 4 questions" in notes


def filtered(output, version):
    tasks = {
        name: (
            questions(name),
            {"strict-match": task(name, right)[1], "flexible-extract": task(name, right + 1)[1]},
        )
        for name, right in [("public", 8), ("fresh", 5)]
    }
    return write_run(output, tasks, version=version, metric="exact_match")


@every_version
def test_a_filter_is_read_by_its_name(tmp_path, version):
    filtered(tmp_path, version)
    found, notes = gaps_of(tmp_path)
    assert (found, "filter strict-match" in notes) == ({"org/a": (0.8, 0.5)}, True)
    assert gaps_of(tmp_path, score="exact_match,flexible-extract")[0] == {"org/a": (0.9, 0.6)}
    with pytest.raises(heldout.HeldoutError, match="no filter 'none', only 'strict-match'"):
        gaps_of(tmp_path, score="exact_match,none")


def test_unnamed_filters_are_never_guessed(tmp_path):
    public, _, results = filtered(tmp_path, NO_FILTER)
    results.unlink()
    with pytest.raises(heldout.HeldoutError, match="does not name its filters"):
        gaps_of(tmp_path, score="exact_match,flexible-extract")
    lines = public.read_text().splitlines(keepends=True)
    public.write_text("".join(lines[::2] + lines[1::2]))  # as two GPUs write it
    assert gaps_of(tmp_path, score="exact_match,2")[0] == {"org/a": (0.9, 0.6)}
    public.write_text("".join(lines[:-1]))
    with pytest.raises(heldout.HeldoutError, match="cut short"):
        gaps_of(tmp_path, score="exact_match,2")


def two_models(first, second, version):
    for (output, args), fresh in zip((first, second), (4, 9), strict=True):
        write_run(output, {"public": task("old", 9), "fresh": task("new", fresh)}, version=version, args=args)


@every_version
def test_models_written_to_one_folder_stay_apart(tmp_path, version):
    two_models((tmp_path / "x.json", "pretrained=org/a"), (tmp_path / "y.json", "pretrained=org/b"), version)
    assert gaps_of(tmp_path)[0] == {"org/a": (0.9, 0.4), "org/b": (0.9, 0.9)}
    assert set(scores_of(tmp_path, questions("new"))[0]) == {"org/a", "org/b"}


@every_version
def test_revisions_stay_apart(tmp_path, version):
    two_models(*((tmp_path, f"pretrained=org/a,revision=step{n}") for n in (1, 2)), version)
    assert gaps_of(tmp_path)[0] == {
        "org/a (revision=step1)": (0.9, 0.4),
        "org/a (revision=step2)": (0.9, 0.9),
    }


def test_one_path_saved_under_two_names_is_two_models(tmp_path):
    two_models(*((tmp_path / f"{name}.json", "pretrained=last") for name in "xy"), VERSIONS[-1])
    assert gaps_of(tmp_path)[0] == {"last (x)": (0.9, 0.4), "last (y)": (0.9, 0.9)}


def test_other_arguments_make_no_other_model_and_are_not_quoted(tmp_path):
    two_models((tmp_path, "pretrained=m,api_key=hush"), (tmp_path, "pretrained=m,revision=main"), NO_FILTER)
    found, notes = gaps_of(tmp_path)
    assert (found, "differ in api_key" in notes, "hush" in notes) == ({"m": (0.9, 0.9)}, True, False)


@pytest.mark.parametrize("version", [ARRAYS, NO_FILTER])
@pytest.mark.parametrize("suffix", [".jsonl.gz", ".txt"])
def test_a_log_is_known_by_its_content_and_is_not_written_over(cli, tmp_path, version, suffix):
    *logs, results = filtered(tmp_path / "logs", version)
    for log, name in zip(logs, ("public", "fresh"), strict=True):
        data = gzip.compress(log.read_bytes()) if "gz" in suffix else log.read_text().encode("utf-16")
        log.with_name(name + suffix).write_bytes(data)
        log.unlink()
    assert gaps_of(tmp_path, score="exact_match,flexible-extract")[0] == {"org/a": (0.9, 0.6)}
    for kept in (results, results.with_name(f"fresh{suffix}")):
        before = kept.read_bytes()
        assert (cli("gap", "logs", "--json", kept).code, kept.read_bytes()) == (2, before)


def test_a_table_with_a_doc_id_is_no_log(tmp_path):
    (tmp_path / "r.jsonl").write_text(json.dumps({"doc_id": 0, "model": "m", "correct": 1, "acc": 0}))
    assert scores_of(tmp_path / "r.jsonl", questions("art", 1))[0] == {"m": {0: 1}}
