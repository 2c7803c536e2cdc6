"""Compares `coreinspect heap --leaks` with what the program counted. Each check lists what is wrong."""


def declined(allocator):
    def check(truth, heap):
        is_right = heap["allocator"] == allocator and "used" not in heap
        return [] if is_right else [f"{allocator} is not named and declined"]

    return check


def counted(allocator, size="", slack=0.0, objects="", lost=""):
    """`size` finds the bytes in use in the log. `objects` and `lost` find a count and a type."""

    def check(truth, heap):
        if heap["allocator"] != allocator or not heap["exact"]:
            return [f"the heap is not {allocator}'s, or not exact: {heap.get('doubts')}"]
        wrong = []
        if size and abs(heap["used"]["bytes"] / int(truth.find(size)[1]) - 1) > slack:
            wrong.append(f"{heap['used']['bytes']} bytes are in use, not {truth.find(size)[1]}")
        if objects:
            said = truth.find(objects)
            counts = [each["count"] for each in heap["types"] if each["name"] == said["type"]]
            if counts != [int(said["count"])]:
                wrong.append(f"there are {counts} of {said['type']}, not {said['count']}")
        # A stale pointer may hide a leak, but none may be made up.
        said = truth.find(lost) if lost else {"type": "", "count": 0}
        leaked = {each["name"]: each["count"] for each in heap["leaked"]["types"]}
        count = int(said["count"])
        if not 0.98 * count <= leaked.pop(said["type"], 0) <= count or (leaked and not lost):
            wrong.append(f"the leaks are {heap['leaked']}")
        return wrong

    return check
