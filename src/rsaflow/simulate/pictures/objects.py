"""Natural objects from fruit to landscape, then artificial ones from tools to buildings."""

from rsaflow.simulate.pictures.canvas import INK, WHITE, Canvas, ring

LEAF = "#4fa83d"
BARK = "#5d3a20"

STEEL = "#d3dae2"
WOOD = "#d9a066"


def apple(c: Canvas) -> None:
    c.curve(BARK, 3.5, "50,30 49,18 44,8")
    c.blob(LEAF, "50,20! 58,8 75,6! 67,18")
    c.blob("#d6282c", "50,28! 70,22 87,38 85,66 67,90 50,88 33,90 15,66 13,38 30,22")
    c.curve("#f2857a", 4, "32,33 24,41 23,54")


def banana(c: Canvas) -> None:
    c.line("#8f8a2a", 6, "80,24 79,10")
    c.blob("#f9d933", "76,20! 85,22! 89,46 73,73 40,84 8,71! 7,65! 38,63 64,49")
    c.curve("#d9a81c", 2, "81,26 77,52 60,69 36,75 12,69")
    c.dots(BARK, 3.3, "7,68 79,9")


def eggplant(c: Canvas) -> None:
    c.blob("#4a1c66", "50,16 63,23 66,45 74,70 68,91 48,98 30,88 28,67 37,44 38,23")
    c.curve("#9462b5", 3.5, "43,49 37,65 37,79")
    c.curve(LEAF, 5, "50,16 51,7 56,2")
    c.blob(LEAF, "50,12 63,18 68,34! 57,27! 51,38! 44,27! 33,34! 38,18")


def carrot(c: Canvas) -> None:
    c.blob(
        LEAF, "50,32! 44,14 50,-2! 56,14", "49,32! 35,21 29,5! 42,14", "51,32! 65,21 71,5! 58,14"
    )
    c.blob("#f47d1b", "50,28 62,33 61,56 50,104! 39,56 38,33")
    c.line("#c2560f", 1.6, "39,43 48,44", "53,54 60,53", "42,65 49,66", "50,78 55,77")


def grapes(c: Canvas) -> None:
    c.curve(BARK, 3.5, "50,28 50,14 43,5")
    c.blob("#24682f", "51,19! 61,6 83,9! 73,22")
    for row, count in enumerate((3, 4, 3, 2, 1)):
        for column in range(count):
            x, y = 50 + 16 * (column - (count - 1) / 2), 31 + 14 * row
            c.ellipse("#79a32c", x, y, 9.6)
            c.ellipse("#b9dc5c", x - 0.6, y - 0.8, 8.2)
            c.ellipse("#ebf7bd", x - 3, y - 3.5, 2)


def onion(c: Canvas) -> None:
    c.line("#f1e0b5", 1.8, "47,86 40,96", "50,86 49,98", "53,86 59,96")
    c.blob("#e2a96f", "43,4! 50,9! 57,3! 59,22 79,38 85,60 73,81 50,89 27,81 15,60 21,38 41,22")
    with c.mirrored():
        c.curve("#b5733a", 1.4, "46,22 30,43 27,64 40,85", "49,24 42,46 41,67 47,86")


def mushroom(c: Canvas) -> None:
    c.blob("#f4e7cd", "41,48! 59,48! 62,72 64,88 50,93 36,88 38,72")
    c.blob("#b5451f", "7,48 20,23 50,10 80,23 93,48 76,56 50,57 24,56")
    c.dots(WHITE, 5.5, "30,31 55,22 72,41 46,43")
    c.dots(WHITE, 3.2, "19,46 71,26 41,20")


def fir_tree(c: Canvas) -> None:
    c.polygon(BARK, "45,80 55,80 56,99 44,99")
    c.blob("#14512f", "50,35! 66,65 85,83! 50,86 15,83! 34,65")
    c.blob("#1c6b3b", "50,17! 62,44 77,60! 50,63 23,60! 38,44")
    c.blob("#2a8748", "50,0! 58,21 69,37! 50,40 31,37! 42,21")


def sunflower(c: Canvas) -> None:
    c.curve(LEAF, 4, "50,50 52,78 49,104")
    c.blob(LEAF, "51,92! 61,77 79,74! 70,89", "51,86! 40,73 24,73! 34,86")
    for x, y, angle in ring(50, 35, 22, 14):
        c.ellipse("#fbcb1d", x, y, 12, 4.8, angle)
    c.ellipse("#4a2a14", 50, 35, 15)
    for x, y, _ in ring(50, 35, 8.5, 9):
        c.ellipse("#96622b", x, y, 1.5)


def maple_leaf(c: Canvas) -> None:
    with c.mirrored():
        c.polygon("#e5621f", "50,2 41,19 33,15 37,42 25,29 22,36 7,33 13,51 6,55 29,72 26,81 50,76")
        c.line("#96300f", 1.5, "50,73 18,44", "50,48 42,32", "50,73 34,76")
    c.line("#96300f", 2.3, "50,17 50,98")


def mountain(c: Canvas) -> None:
    c.polygon("#4d6494", "45,80 73,35 100,80")
    c.polygon("#3a4c78", "0,80 40,16 82,80")
    c.polygon("#283559", "40,16 82,80 52,80 44,52")
    c.polygon(WHITE, "40,16 56,40 48,37 43,46 36,37 24,42", "73,35 82,50 75,47 71,52 65,48")
    c.blob("#3f8f45", "-2,83! 10,74 34,77 62,75 88,74 102,83!")


def cactus(c: Canvas) -> None:
    c.line("#3fae62", 18, "50,12 50,86")
    c.curve("#3fae62", 12, "48,63 29,59 24,48 24,34", "52,51 71,47 76,36 76,23")
    c.line("#22753e", 1.4, "46,12 46,88", "54,12 54,88", "24,34 24,49", "76,23 76,37")
    c.blob("#e8cd94", "22,98! 34,90 50,88 66,90 78,98!")


def hammer(c: Canvas) -> None:
    c.line(WOOD, 9, "50,12 50,92")
    c.line("#c22d2d", 11, "50,68 50,93")
    c.blob("#2b303b", "32,11! 56,7 73,13 83,29! 70,22 58,24! 42,25! 32,21!")
    c.polygon("#2b303b", "22,7 33,7 33,25 22,25")


def house(c: Canvas) -> None:
    c.polygon("#6e2a20", "68,14 78,14 78,38 68,38")
    c.polygon("#f3dcb4", "16,45 84,45 84,90 16,90")
    c.polygon("#b23a2a", "5,48 50,10 95,48")
    c.polygon("#5d3a20", "25,60 42,60 42,90 25,90")
    c.polygon("#3f8fd0", "53,57 75,57 75,77 53,77")
    c.line(WHITE, 2, "64,57 64,77", "53,67 75,67")


def car(c: Canvas) -> None:
    c.blob("#d6282c", "3,66! 4,50 17,45! 31,28 58,27 73,44! 93,49 98,66!")
    c.polygon("#c9e8f7", "24,45 34,32 44,31 44,45", "48,31 57,32 67,45 48,45")
    c.ellipse("#fbe06a", 92, 53, 3, 2.5)
    c.dots(INK, 10.5, "24,66 77,66")
    c.dots(STEEL, 5, "24,66 77,66")


def chair(c: Canvas) -> None:
    c.line("#4f2c15", 5, "30,5 30,84", "62,5 62,84")
    c.line("#74421f", 7, "31,10 61,10", "31,24 61,24", "31,38 61,38")
    c.line("#74421f", 5.5, "42,65 42,97", "76,65 76,97")
    c.polygon("#a3642f", "27,52 64,52 80,63 80,68 39,68 27,57")


def mug(c: Canvas) -> None:
    c.curve("#1c56b0", 8, "66,35 84,35 90,50 82,66 66,70")
    c.blob("#256bd0", "12,22! 70,22! 70,76! 61,85 41,88 21,85 12,76!")
    c.ellipse(WHITE, 41, 22, 29, 9)
    c.ellipse("#4a2a14", 41, 23, 25, 6)
    c.line("#8ab8f2", 4, "21,39 21,72")


def key(c: Canvas) -> None:
    brass = "#eec23c"
    for x, y, _ in ring(20, 50, 14, 72):  # a ring of dots leaves the hole see-through
        c.ellipse(brass, x, y, 4.5)
    c.line(brass, 8, "36,50 94,50")
    c.line("#c4941f", 4, "42,44 42,56")
    c.polygon(brass, "70,50 93,50 93,69 85,69 85,61 78,61 78,69 70,69")


def umbrella(c: Canvas) -> None:
    c.curve(INK, 3.5, "50,3! 50,84! 48,93 40,95 35,87")
    c.blob("#8a35b8", "4,50! 18,21 50,9 82,21 96,50! 82,45 68,50! 50,45 32,50! 18,45")
    c.blob("#e9a3e6", "50,9! 63,24 68,50! 50,45 32,50! 37,24")


def clock(c: Canvas) -> None:
    with c.mirrored():
        c.line(INK, 5, "32,82 24,94")
        c.ellipse("#eec23c", 26, 19, 15, 10, angle=-38)
    c.ellipse("#13877f", 50, 54, 38)
    c.ellipse(WHITE, 50, 54, 31)
    for x, y, _ in ring(50, 54, 26, 12):
        c.ellipse(INK, x, y, 1.5)
    c.line(INK, 3.2, "50,33 50,54 64,62")


def scissors(c: Canvas) -> None:
    with c.mirrored():
        c.blob(STEEL, "29,2! 44,25 58,58! 51,60! 36,30")
        c.line("#f47d1b", 6, "47,57 41,70")
        for x, y, _ in ring(34, 81, 11, 60):
            c.ellipse("#f47d1b", x, y, 3)
    c.ellipse(INK, 50, 48, 2)


def guitar(c: Canvas) -> None:
    c.blob("#e3a55f", "50,42 64,46 65,58 64,66 72,81 67,95 50,100 33,95 28,81 36,66 35,58 36,46")
    c.line("#4f2c15", 6.5, "50,8 50,58")
    c.polygon("#4f2c15", "44,-2 56,-2 55,13 45,13", "41,82 59,82 59,87 41,87")
    c.ellipse(INK, 50, 65, 7)
    c.dots(STEEL, 1.6, "42.5,2 42.5,8 57.5,2 57.5,8")
    c.line(WHITE, 0.5, "48,6 48,84", "50,6 50,84", "52,6 52,84")


def sailboat(c: Canvas) -> None:
    c.line("#4f2c15", 2.5, "50,3 50,80")
    c.blob(WHITE, "53,7! 75,36 87,71! 53,71!")
    c.blob("#7fd0ee", "47,16! 47,71! 12,71! 27,42")
    c.blob("#1c2a52", "6,77! 95,77! 87,88 76,94! 22,94! 12,87")
    c.line("#d6282c", 3, "7,77 94,77")


def lamp(c: Canvas) -> None:
    c.line(INK, 4, "50,40 50,60")
    c.blob("#2e9447", "45,53! 55,53! 67,70 65,86 58,95! 42,95! 35,86 33,70")
    c.line(INK, 4, "38,96 62,96")
    c.polygon("#f4b9a0", "33,4 67,4 82,45 18,45")
    c.line("#c9705a", 2.5, "18,45 82,45", "33,4 67,4")
