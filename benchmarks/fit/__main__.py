"""Refits the calibration, for the models that the settings choose.

    python -m benchmarks.fit SET... [--write FILE] [--without DIR]

It asks every question with the calibration now in use, and fits on what was gathered and read.

So run it twice for new models. The models' outputs are kept, which makes the second run quicker.

The shipped fit takes about 45 minutes. It is of the fitted everyday sets of manuals and policies,
two more such sets that are not shipped, 31 questions on Northwind's tables, and 2wiki, hotpotqa,
hotpotqa:comparison:52, musique:90, news:76 and squad:200. An encyclopedia question counts 0.4 of an
everyday one. Run `benchmarks.fit.meetings` afterwards.
"""

import argparse
from dataclasses import replace

from benchmarks.fit.examples import Example, examples_of
from benchmarks.fit.options import parsed, write_all
from benchmarks.fit.regressions import fit, rows_of
from benchmarks.memo import remember_model_outputs
from ponder.settings import load_settings
from ponder_evaluation.calibration.model import FITTED_FOR, REGRESSIONS, Calibration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    options, settings = parsed(parser), load_settings()
    remember_model_outputs()
    examples: dict[str, list[Example]] = {}
    for each in options.sets:
        print(f"Asking {each}", flush=True)
        examples.setdefault(each.folder.name, []).extend(examples_of(each))
    models = {setting: getattr(settings, setting) for setting in FITTED_FOR}
    start = replace(Calibration.load(settings.ponder_calibration), models=models)
    write_all(*fit(REGRESSIONS, rows_of, examples, start), options)


if __name__ == "__main__":
    main()
