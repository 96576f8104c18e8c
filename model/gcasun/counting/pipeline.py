"""The one way from a photo to a result. HTTP, the command, Python and evaluation all take it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gcasun.checkpoints.metadata import Metadata
from gcasun.counting import areas, guided, kinds, notices, plain
from gcasun.counting.certainty import certainty_of
from gcasun.counting.checks import box_to_count, check_marks, check_weights, check_windows
from gcasun.counting.guide import Guide, Marks
from gcasun.counting.looks import View
from gcasun.counting.objects import Objects
from gcasun.counting.options import CountOptions
from gcasun.counting.points import reading_order
from gcasun.counting.reading import Reader
from gcasun.counting.result import Result
from gcasun.counting.sighting import Sighting
from gcasun.counting.signs import is_busy
from gcasun.counting.tally import Tally
from gcasun.counting.windows import Plan
from gcasun.counting.zoom import CLOSER_WINDOWS
from gcasun.engines.engine import Engine
from gcasun.imaging.photo import Photo

DEFAULT_MAX_WINDOWS = 128


@dataclass(frozen=True)
class Pipeline:
    engine: Engine
    metadata: Metadata
    model_id: str
    max_windows: int = DEFAULT_MAX_WINDOWS
    """For one image, over all its passes."""
    make_room: Callable[[Plan], None] | None = None
    """Is told of each look before it takes memory, and may wait for some."""

    def first_plan(self, photo: Photo, options: CountOptions, like: Photo | None = None) -> Plan:
        """Checks the options against the image, without decoding it."""
        self._check_marks(like or photo, options, is_like=like is not None)
        return self._plan(photo, options)

    def study(self, like: Photo, options: CountOptions) -> Guide:
        """Encodes the picture that the marks lie on, once for any number of counts."""
        self._check_marks(like, options, is_like=True)
        marks = Marks.of(options)
        if not options.marks:
            like, marks = guided.as_one_example(like)
        view = View(like, (0, 0, like.width, like.height), None, self.make_room)
        plan = self._plan(like, CountOptions())
        budget = self._budget(plan)
        seen = guided.survey(self._reader, view, plan, budget, marks, only_at_marks=True)
        assert seen.guide
        boxes, missed = seen.sighting.boxes_at(marks.examples)
        return replace(
            seen.guide.for_other_photos(),
            kind_features=seen.sighting.kind_features(boxes),
            missed_marks=missed if options.marks else 0,
        )

    def count(self, photo: Photo, options: CountOptions, guide: Guide | None = None) -> Result:
        return self.conclude(photo, options, self.tally(photo, options, guide))

    def tally(self, photo: Photo, options: CountOptions, guide: Guide | None = None) -> Tally:
        """All of a count that needs the network."""
        if guide is None:
            self._check_marks(photo, options, is_like=False)
        plan = self._plan(photo, options)
        view = View(photo, box_to_count(photo, options), options.within, self.make_room)
        automatic = options.zoom == "auto"
        if self.metadata.network.guided:
            budget = self._budget(plan) if automatic else None
            tally = self._guided(view, plan, budget, options, guide)
        else:
            spare = self.max_windows - len(plan.corners) if automatic else None
            tally = plain.count(self.engine, view, plan, spare)
        if options.within:
            density = tally.density.only_within(options.within)
            tally = replace(
                tally,
                objects=tally.objects[areas.inside(options.within, tally.objects.points)],
                density=density,
                estimate=density.total,
            )
        passed_over = len(tally.objects) <= 1 and not options.marks and is_busy(view)
        return replace(tally, lost=passed_over or bool(tally.missed_marks))

    def conclude(self, photo: Photo, options: CountOptions, tally: Tally) -> Result:
        certainty = None
        if calibration := self.metadata.calibration:
            certainty = certainty_of(len(tally.objects), tally.signs, calibration, lost=tally.lost)
        return Result(
            estimate=round(tally.estimate, 4),
            objects=tally.objects,
            zoom=tally.zoom,
            warnings=notices.warnings_of(photo, tally, certainty),
            model=self.model_id,
            range=certainty.range if certainty else None,
            confidence=certainty.confidence if certainty else None,
            _photo=photo,
            _options=options,
            _density=tally.density,
        )

    @property
    def _reader(self) -> Reader:
        return Reader(self.engine, self.metadata.preprocessing.clear_error)

    def _check_marks(self, marked: Photo, options: CountOptions, *, is_like: bool) -> None:
        check_marks(marked, options, is_like=is_like)
        check_weights(options, guided=self.metadata.network.guided, has_like=is_like)

    def _plan(self, photo: Photo, options: CountOptions) -> Plan:
        fixed = 1.0 if options.zoom == "auto" else options.zoom
        box = box_to_count(photo, options)
        plan = Plan.of(*View(photo, box).size, fixed, self.metadata.preprocessing)
        check_windows(plan, box, self.max_windows)
        return plan

    def _budget(self, first: Plan) -> int:
        return min(CLOSER_WINDOWS, self.max_windows - len(first.corners))

    def _guided(
        self, view: View, plan: Plan, budget: int | None, options: CountOptions, guide: Guide | None
    ) -> Tally:
        marks = Marks.of(options) if options.marks else None
        if marks and not guide and not view.shows(marks.centres):
            guide = self.study(view.photo, options)
        seen = guided.survey(self._reader, view, plan, budget, guide or marks)
        sighting, examples, missed = seen.sighting, None, 0
        if guide:
            examples, missed = guide.kind_features, guide.missed_marks
        elif marks:
            boxes, missed = sighting.boxes_at(marks.examples)
            examples = sighting.kind_features(boxes) if isinstance(options.examples, dict) else None
        objects = _with_kinds(sighting, options, examples)
        return Tally(
            objects=objects[reading_order(objects.points)],
            density=sighting.density,
            estimate=sighting.estimate,
            zoom=sighting.look.frame.plan.zoom,
            too_small=seen.too_small,
            signs=seen.signs,
            missed_marks=missed,
        )


def _with_kinds(
    sighting: Sighting, options: CountOptions, examples: kinds.Features | None
) -> Objects:
    objects, named = sighting.objects, options.examples
    assert objects.boxes is not None
    if isinstance(named, dict) and examples is not None:
        of_examples = np.arange(len(named)).repeat([len(marks) for marks in named.values()])
        chosen = kinds.by_examples(sighting.kind_features(objects.boxes), examples, of_examples)
        return replace(objects, kinds=chosen, kind_names=tuple(named))
    if "kinds" in options.include:
        chosen = kinds.by_likeness(sighting.kind_features(objects.boxes))
        names = tuple(str(kind + 1) for kind in range(chosen.max(initial=-1) + 1))
        return replace(objects, kinds=chosen, kind_names=names)
    return objects
