"""Put this submission into a clone of TSB-AD. Running it again updates what it added."""

import argparse
import json
import re
import shutil
from pathlib import Path

HERE = Path(__file__).parent
WRAPPER = """

def run_{name}(data_train, data_test, **settings):
    from importlib import import_module
    model = import_module('.models.{name}', __package__).Model(**settings)
    return model.fit(data_train).decision_function(data_test).ravel()
"""


def inserted(text, after, addition):
    changed, count = re.subn(rf"(?m)^{after}", lambda found: found[0] + addition, text, count=1)
    if not count:
        raise SystemExit(f"This version of TSB-AD has no line like {after}, so nothing was changed.")
    return changed


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("clone", type=Path)
clone = parser.parse_args().clone
wrapper_file, lists_file = clone / "TSB_AD/model_wrapper.py", clone / "TSB_AD/HP_list.py"
if not (wrapper_file.is_file() and lists_file.is_file()):
    raise SystemExit(f"{clone} is not a clone of TSB-AD: it lacks TSB_AD/model_wrapper.py or TSB_AD/HP_list.py.")
wrapper, lists = wrapper_file.read_text(encoding="utf-8"), lists_file.read_text(encoding="utf-8")

for entry in sorted(HERE.glob("entries/*.json")):
    track, name = entry.stem.split("_", 1)
    function, model = WRAPPER.format(name=name), clone / "TSB_AD/models" / f"{name}.py"
    if function not in wrapper:
        if f"def run_{name}(" in wrapper or model.exists():
            raise SystemExit(f"TSB-AD already has a {name}, so nothing was changed. Export it with another --name.")
        wrapper = inserted(wrapper, r"Semisupervise_AD_Pool\s*=\s*\[", f"{name!r}, ") + function
    mark = f"  # {track}_{name}, from tab-ncl"
    lists = re.sub(rf"\n.*{re.escape(mark)}", "", lists)
    settings = json.loads(entry.read_text(encoding="utf-8"))
    lists = inserted(lists, f"Optimal_{track}" + r"_algo_HP_dict\s*=\s*\{", f"\n    {name!r}: {settings!r},{mark}")

for folder in ("TSB_AD", "benchmark_exp"):
    if (HERE / folder).is_dir():
        shutil.copytree(HERE / folder, clone / folder, dirs_exist_ok=True)
wrapper_file.write_text(wrapper, encoding="utf-8")
lists_file.write_text(lists, encoding="utf-8")
print(f"Applied to {clone}.")
