"""Writes logs in the layouts of lm-evaluation-harness 0.4.2, 0.4.5 and 0.4.13."""

import json
import re
from itertools import count

VERSIONS = ARRAYS, NO_FILTER, NEWEST = "0.4.2", "0.4.5", "0.4.13"
_runs = count()


def write_run(
    output, tasks, *, version=NEWEST, args="pretrained=org/a", groups=None, limit=None, metric="acc"
):
    """`tasks` gives each task's docs, and its scores or its scores by filter. Returns the logs, then the results."""
    date = f"2025-01-31T10-00-00.{next(_runs):06}"
    pairs = dict(pair.split("=") for pair in args.split(","))
    if output.suffix == ".json" and version != NO_FILTER:
        results = output if version == ARRAYS else output.with_stem(f"{output.stem}_{date}")
    elif version == ARRAYS:
        results = output / "results.json"
    else:
        results = output / pairs["pretrained"].replace("/", "__") / f"results_{date}.json"
    results.parent.mkdir(parents=True, exist_ok=True)
    content = {"results": {}, "group_subtasks": groups or {}, "configs": {}, "n-samples": {}}
    logs = []
    for task, (docs, scores) in tasks.items():
        filters = scores if isinstance(scores, dict) else {"none": scores}
        samples = [
            {"doc_id": number, "doc": doc, "target": "0", "resps": [["x"]], "filtered_resps": ["x"]}
            | ({"filter": name, "metrics": [metric]} if version == NEWEST else {})
            | {metric: float(value)}
            for name, values in filters.items()
            for number, (doc, value) in enumerate(zip(docs[:limit], values, strict=False))
        ]
        content["configs"][task] = (
            {"filter_list": [{"name": name} for name in scores]} if filters is scores else {}
        )
        if version == ARRAYS:
            logs.append(results.with_name(f"{re.sub('[/=]', '__', args)}_{task}.jsonl"))
            logs[-1].write_text(json.dumps(samples, indent=2))
        else:
            content["n-samples"][task] = {"original": len(docs), "effective": len(docs[:limit])}
            logs.append(results.with_name(f"samples_{task}_{date}.jsonl"))
            logs[-1].write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    results.write_text(json.dumps(content | {"config": {"model_args": pairs if version == NEWEST else args}}))
    return [*logs, results]
