"""Ensemble under TSB-AD's protocol. It needs the tab-ncl package."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from TSB_AD.evaluation.metrics import get_metrics
from TSB_AD.utils.slidingWindows import find_length_rank

import tab_ncl

PARAMS = {'seed': 0}
METRICS = ['AUC-PR', 'AUC-ROC', 'VUS-PR', 'VUS-ROC', 'Standard-F1', 'PA-F1', 'Event-based-F1', 'R-based-F1', 'Affiliation-F']


def run_Ensemble(data_train, data_test, **changes):
    return tab_ncl.create('Ensemble', **(PARAMS | changes)).fit(data_train).decision_function(data_test)


def evaluate(path):
    table = pd.read_csv(path).dropna()
    values, labels = table.iloc[:, :-1].to_numpy(dtype=np.float64), table["Label"].to_numpy(dtype=int)
    started = time.perf_counter()
    scores = run_Ensemble(values[: int(path.stem.split("_")[-3])], values)
    seconds = time.perf_counter() - started
    found = get_metrics(scores, labels, slidingWindow=find_length_rank(values[:, :1], rank=1))
    return {"file": path.name, "Time": seconds, **{metric: found[metric] for metric in METRICS}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_direc", "--dataset_dir", type=Path, default="../Datasets/TSB-AD-M")
    parser.add_argument("--filename", default="002_MSL_id_1_Sensor_tr_500_1st_900.csv")
    parser.add_argument("--file_list", "--file_lsit", help="a CSV with a file_name column, in place of --filename")
    parser.add_argument("--save", help="the CSV to write")
    arguments = parser.parse_args()
    names = pd.read_csv(arguments.file_list)["file_name"] if arguments.file_list else [arguments.filename]
    rows = []
    for name in names:
        rows.append(evaluate(arguments.data_direc / name))
        print(rows[-1])
        if arguments.save:
            pd.DataFrame(rows).to_csv(arguments.save, index=False)
