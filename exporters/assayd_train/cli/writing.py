"""How the commands that make a model end."""

from pathlib import Path

from assayd.cli.model_summary import model_facts, print_model
from assayd.cli.printing import note, print_json
from assayd.models.model import Model
from assayd_train.export.model_file import export_model
from assayd_train.training import Trained


def write_model(trained: Trained, out: Path, *, training_data: bool, as_json: bool) -> Model:
    model = export_model(trained, out, training_data=training_data)
    print_json(model_facts(model)) if as_json else print_model(model)
    note(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).")
    return model
