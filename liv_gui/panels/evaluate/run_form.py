"""The form that describes an evaluation, and checks its database before anything runs."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation, LocalisationMode
from engine.evaluation.running.normalisation import DEFAULT_TOP, NORMS
from engine.evaluation.running.plan import DEFAULT_SWEEP, Plan
from engine.files.databases.people import EVERYBODY
from engine.files.databases.protocol import Protocol
from engine.files.databases.samples import samples_installed
from engine.files.databases.shipped import PROTOCOLS
from engine.files.table_files import TABLE_PATTERNS
from engine.systems.conditions import Condition
from liv_gui.panels.evaluate.arrangement_fields import ArrangementFields
from liv_gui.panels.evaluate.forms import chooser, form, naming_fields
from liv_gui.state import Systems, explain
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import CardFrame, button, column, holder, label, named, row, set_tip, switch
from liv_gui.widgets.face_rule import face_rule_chooser
from liv_gui.widgets.file_dialogs import ask_for_several, browse_button, typed_path
from liv_gui.widgets.menu_button import menu_button
from liv_gui.widgets.system_list import SystemList
from liv_gui.workers.worker import Worker

_TYPING_MILLISECONDS = 300  # a path is checked once the typing pauses
_CONDITIONS = {
    "Infer it": Condition.AUTO.value,
    "Same room": Condition.SAME.value,
    "Another day": Condition.DIFFERENT.value,
}
_MODES = {
    "Automatic": LocalisationMode.AUTOMATIC,
    "Given landmarks": LocalisationMode.GIVEN,
    "The detector's eyes alone": LocalisationMode.EYES,
    "None: the pictures are aligned faces": LocalisationMode.ALIGNED,
}


class RunForm(CardFrame):
    accepted = Signal(object)
    """Carries the `Plan` to run."""
    dismissed = Signal()

    def __init__(self, systems: Systems) -> None:
        super().__init__("Evaluate on a database")
        self._systems = systems
        self._valid = False
        self._checker = Worker(self, lambda error: self._show_check(explain(error), valid=False))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._check)
        self._embeddings: dict[str, Path] = {}
        self.arrangement, self.systems = ArrangementFields(self), SystemList(systems, several=True)
        self.findings = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Check of the database")
        self.run_button = button("Run", self._accept, icon="play", primary=True)
        common, self._fields = self._make_fields()
        self._more_options = named(QScrollArea(widgetResizable=True), "More options")
        self._more_options.setWidget(holder(self._fields))
        self._more_options.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._more_options.hide()
        tip = "Splits, localisation, training and score normalisation"
        self.more = switch("More options", self._show_more_options, tip=tip)
        left = column(
            common, row(self.more, None, self.shipped), (self._more_options, 3), (self.findings, 1), gap=6
        )
        zoom.sized(self.findings.setMinimumHeight, 40)
        right = self._make_systems()
        right.addLayout(row(None, button("Back", self.dismissed.emit), self.run_button))
        self._columns = row((left, 2), (right, 3), gap=16)
        self.add((self._columns, 1))
        for shrinking in (*self.findChildren(QComboBox), self.overlap, self.top):
            zoom.sized(shrinking.setMinimumWidth, 100)
        for edited in (self.database, self.root, self.training_list):
            edited.textChanged.connect(self._recheck)
        self.seed.valueChanged.connect(self._recheck)
        for toggled in (self.train, self.overlap, *self.norms.values()):
            toggled.toggled.connect(self._recheck)
        self.arrangement.changed.connect(self._recheck)
        self.mode.currentIndexChanged.connect(self._enable)
        self.systems.ticked.connect(self._tick)
        systems.listed.connect(self._list_systems)
        theme.follow(self, self._list_systems)
        self._list_systems()

    def begin(self, database: Path | None = None) -> None:
        if database is not None:
            self.database.setText(str(database))
        if not self._systems.choices:
            self._systems.refresh()
        self._recheck()
        self.database.setFocus()

    def add_embeddings(self, files: list[Path]) -> None:
        """List each file of embeddings as a further system, and tick it."""
        self._embeddings |= {str(file.absolute()): file for file in files}
        self._list_systems(*(str(file.absolute()) for file in files))
        self._recheck()

    def plan(self) -> Plan:
        mode, ticked = _MODES[self.mode.currentText()], self.systems.ticked_names()
        systems = tuple(name for name in ticked if name not in self._embeddings)
        can_perturb = bool(systems) and mode != LocalisationMode.ALIGNED
        landmarks = typed_path(self.landmarks) if mode == LocalisationMode.GIVEN else None
        perturbation = self.perturbation.value() / 100 if can_perturb else 0
        localisation = Localisation(mode, landmarks, perturbation, faces=self.faces.currentData())
        plan = Plan(
            database=typed_path(self.database),
            systems=systems,
            root=typed_path(self.root),
            localisation=localisation if systems else AUTOMATIC,
            train=self.train.isChecked(),
            seed=self.seed.value(),
            allow_overlap=self.overlap.isChecked(),
            sweep=DEFAULT_SWEEP if can_perturb and self.sweep.isChecked() else (),
            arrangement=self.arrangement.arrangement(),
            embeddings=tuple(self._embeddings[name] for name in ticked if name in self._embeddings),
            norms=("none", *(norm for norm, tick in self.norms.items() if tick.isChecked())),
            top=self.top.value(),
            condition=self.condition.currentData(),
        )
        if plan.train or plan.needs_cohort:
            vectors = typed_path(self.training_vectors) if plan.embeddings else None
            arrangement = replace(plan.arrangement, training=typed_path(self.training_list))
            return replace(plan, arrangement=arrangement, train_embeddings=(vectors,) if vectors else ())
        return replace(plan, arrangement=replace(plan.arrangement, usual_split=EVERYBODY))

    def _make_systems(self) -> QVBoxLayout:
        kind = "Embeddings (*.npz *.npy)"
        ask = partial(ask_for_several, self, "Choose files of embeddings", kind, self.add_embeddings)
        tip = "Your own system's vectors: an .npz with the arrays paths and vectors. It needs no pictures."
        self.embeddings_button = button("Add embeddings…", ask, icon="add", tip=tip)
        return column(label("Systems", "muted"), (self.systems, 1), self.embeddings_button, gap=6)

    def _make_norms(self) -> QWidget:
        tip = "Also give each system with {}, against the training list."
        self.norms = {n: switch(x, tip=tip.format(x)) for n, x in NORMS.items() if n != "none"}
        self.top = QSpinBox(minimum=2, maximum=99_999, value=DEFAULT_TOP, prefix="Top ")
        set_tip(named(self.top, "Cohort of adaptive S-norm"), "How many of the cohort adaptive S-norm uses.")
        return holder(row(*self.norms.values(), self.top, None, gap=6))

    def _make_fields(self) -> tuple[QFormLayout, QFormLayout]:
        """The forms of the common fields, and of those under "More options"."""
        kinds = "A protocol, a benchmark, a folder of people, or a list of pairs or pictures"
        self.database = QLineEdit(placeholderText=kinds)
        self.root = QLineEdit(placeholderText="Where the listed paths start, if not in the database")
        self.landmarks = QLineEdit(
            placeholderText="MUCT's CSV, dlib's XML or a folder of .pts; empty if beside the pictures"
        )
        self.mode = chooser(dict.fromkeys(_MODES))
        self.faces = face_rule_chooser()
        self.perturbation = QDoubleSpinBox(decimals=1, maximum=45, suffix="%")
        set_tip(self.perturbation, "Move each eye by this share of their distance, in a random direction.")
        self.sweep = switch(
            "Also sweep from 0 to 20%",
            tip="Measure again at six amounts, to plot error against localisation error.",
        )
        self.train = switch(
            "Learn new models",
            tip="Train on the training list and calibrate on dev, in place of the shipped models.",
        )
        self.overlap = switch(
            "Allow people in both training and test", tip="Only for protocols that mean it, such as XM2VTS's."
        )
        self.training_list = QLineEdit(placeholderText="In place of the database's own")
        set_tip(
            self.training_list, "A table of path and subject_id, or a folder of people. It is the cohort too."
        )
        self.training_vectors = named(
            QLineEdit(placeholderText="Its embeddings, if apart"), "Training vectors"
        )
        self._training_fields = [
            self.training_list,
            browse_button(self.training_list, "Choose a training list", f"Tables ({TABLE_PATTERNS})"),
            self.training_vectors,
            browse_button(self.training_vectors, "Choose the training list's vectors", "Embeddings (*.npz)"),
        ]
        self.condition = chooser(
            _CONDITIONS, "Whether the two sides of a trial share a camera, room and light."
        )
        self.seed = QSpinBox(maximum=2**31 - 1)
        set_tip(self.seed, "Decides the split of a folder of people, the perturbation and the training.")
        self._landmark_buttons = [
            browse_button(self.landmarks, "Choose a folder of .pts files"),
            browse_button(self.landmarks, "Choose a file of landmarks", "CSV or XML (*.csv *.xml)"),
        ]
        pairs = browse_button(
            self.database, "Choose a list of pairs or pictures", f"Lists and packs ({TABLE_PATTERNS} *.bin)"
        )
        names = ((name, partial(self.database.setText, name)) for name in PROTOCOLS)
        self.shipped = menu_button("Known databases", None, *names)
        set_tip(self.shipped, "The protocols of our own results. Give the pictures' folder as the root.")
        folder = browse_button(self.database, "Choose the database's folder")
        root = browse_button(self.root, "Choose the folder of the pictures")
        common = ("Database", self.database, folder, pairs), ("Picture root", self.root, root)
        return form(*common), form(
            *self.arrangement.rows(),
            ("Localisation", self.mode, self.faces, None),
            ("Landmarks", self.landmarks, *self._landmark_buttons),
            ("Perturbation", self.perturbation, self.sweep, None),
            ("Condition", self.condition, label("Seed", "muted"), named(self.seed, "Seed"), None),
            ("Normalisation", self._make_norms()),
            ("Training", self.train, self.overlap, None),
            ("Training list", *self._training_fields),
        )

    def _show_more_options(self, more: bool) -> None:
        self._more_options.setVisible(more)
        self._columns.setStretch(0, 8 if more else 2)

    def _tick(self, name: str, ticked: bool) -> None:
        if ticked and name not in self._embeddings:
            self._systems.check(name)
        (self._recheck if self._embeddings else self._enable)()  # embeddings alone need no pictures

    def _list_systems(self, *added: str) -> None:
        ticked = [*self.systems.ticked_names(), *added] or [self._systems.current]
        self.systems.show_ticks(
            ticked, further=[(name, file.name) for name, file in self._embeddings.items()]
        )
        self._enable()

    def _enable(self) -> None:
        mode, ticked = _MODES[self.mode.currentText()], set(self.systems.ticked_names())
        pictures = not ticked or not ticked <= self._embeddings.keys()
        for picture_field in (self.mode, self.condition):
            picture_field.setEnabled(pictures)
        for landmark_field in (self.landmarks, *self._landmark_buttons):
            landmark_field.setEnabled(pictures and mode == LocalisationMode.GIVEN)
        for locating_field in (self.faces, self.perturbation, self.sweep):
            locating_field.setEnabled(pictures and mode != LocalisationMode.ALIGNED)
        self.overlap.setEnabled(self.train.isChecked())
        needs_training_list = self.train.isChecked() or any(tick.isChecked() for tick in self.norms.values())
        self._fields.setRowVisible(self._fields.rowCount() - 1, needs_training_list)
        for place, field in enumerate(self._training_fields):
            field.setEnabled(needs_training_list and (place < 2 or not ticked.isdisjoint(self._embeddings)))
        self.top.setEnabled(self.norms["as"].isChecked())
        self.run_button.setEnabled(self._valid and bool(ticked))

    def _recheck(self) -> None:
        self._checker.discard()
        self._show_check("Checking…", valid=False)
        self._typing.start()

    def _check(self) -> None:
        if typed_path(self.database) is None and not samples_installed():
            self._show_check("Choose a database, or drop its folder here.", valid=False)
        else:
            self._checker.submit(self.plan().checked_protocol, done=self._checked)

    def _checked(self, protocol: Protocol) -> None:
        start = [] if typed_path(self.database) else ["With no database chosen, the sample faces are used."]
        self._show_check("\n".join([*start, protocol.summary(), *protocol.notes]), valid=True)

    def _show_check(self, text: str, *, valid: bool) -> None:
        self._valid = valid
        self.findings.setPlainText(message := naming_fields(text))
        if not valid and any(
            f"“{name}”" in message for name in ("File names", "Training list", "Training vectors")
        ):
            self.more.setChecked(True)
        self._enable()

    def _accept(self) -> None:
        self.accepted.emit(self.plan())
