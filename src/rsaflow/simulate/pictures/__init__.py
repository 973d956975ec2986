"""The 96 stimulus pictures of the demo study: 48 drawings, each as two near-identical twins."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from rsaflow.simulate.pictures import animals, humans, objects
from rsaflow.simulate.pictures.canvas import Canvas


@dataclass(frozen=True)
class Picture:
    id: str
    twin: str
    category: str
    image: Image.Image


# Each entry is (drawing, size, tilt); the drawing's name is the name of its twin group.
# Size and tilt vary within every category so that neither is a cue to it.
_DRAWINGS: dict[str, list[tuple[Callable[[Canvas], None], float, float]]] = {
    "human body": [
        (humans.hand, 0.95, 14),
        (humans.runner, 1.0, 0),
        (humans.foot, 0.9, -22),
        (humans.ear, 0.8, 5),
        (humans.standing_woman, 1.0, 0),
        (humans.back_of_head, 0.92, 0),
    ],
    "human face": [
        (humans.face_girl, 1.0, -8),
        (humans.face_old_man, 0.9, 4),
        (humans.face_bearded_man, 0.95, -4),
        (humans.face_curly_woman, 1.0, 6),
        (humans.face_blond_woman, 0.88, 0),
        (humans.face_baby, 0.78, 10),
    ],
    "animal body": [
        (animals.elephant, 1.0, 0),
        (animals.giraffe, 1.0, 0),
        (animals.parrot, 0.98, 0),
        (animals.turtle, 0.9, -5),
        (animals.fish, 0.86, 15),
        (animals.cow, 0.96, 0),
    ],
    "animal face": [
        (animals.macaque_face, 0.86, -6),
        (animals.chimp_face, 0.98, 5),
        (animals.gorilla_face, 0.92, 0),
        (animals.fox_face, 0.84, -12),
        (animals.lion_face, 1.0, 0),
        (animals.panda_face, 0.8, 10),
    ],
    "natural object": [
        (objects.apple, 0.82, 0),
        (objects.banana, 0.92, 0),
        (objects.eggplant, 0.95, 35),
        (objects.carrot, 0.98, -40),
        (objects.grapes, 0.92, 15),
        (objects.onion, 0.9, -10),
        (objects.mushroom, 0.84, 8),
        (objects.fir_tree, 1.0, 0),
        (objects.sunflower, 1.0, -8),
        (objects.maple_leaf, 0.94, 20),
        (objects.mountain, 1.0, 0),
        (objects.cactus, 0.94, 0),
    ],
    "artificial object": [
        (objects.hammer, 0.92, 35),
        (objects.house, 0.95, 0),
        (objects.car, 1.0, 0),
        (objects.chair, 0.94, 0),
        (objects.mug, 0.8, 0),
        (objects.key, 0.86, -35),
        (objects.umbrella, 0.98, 18),
        (objects.clock, 0.92, -6),
        (objects.scissors, 0.9, 60),
        (objects.guitar, 1.0, -35),
        (objects.sailboat, 0.98, 0),
        (objects.lamp, 0.9, 0),
    ],
}


def draw_pictures() -> list[Picture]:
    """Draw all pictures, ordered by category, with twins next to each other."""
    pictures = []
    for category, drawings in _DRAWINGS.items():
        for index, (draw, size, tilt) in enumerate(drawings):
            canvas = Canvas()
            draw(canvas)
            # Alternate the change so that second twins share no common tilt or brightness.
            sign = 1 if index % 2 else -1
            first = canvas.render(size, tilt)
            second = canvas.render(size * 0.97, tilt + 3 * sign, brightness=1 + 0.05 * sign)
            twin = draw.__name__
            pictures.append(Picture(f"{twin}_1", twin, category, first))
            pictures.append(Picture(f"{twin}_2", twin, category, second))
    return pictures
