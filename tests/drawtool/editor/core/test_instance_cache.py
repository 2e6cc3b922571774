import weakref

from drawtool.editor.core.instance_cache import cache_per_instance


class CallRecorder:
    def __init__(self):
        self.calls = []

    @cache_per_instance(maxsize=2)
    def compute_square(self, value):
        self.calls.append(value)
        return value**2


def test_each_instance_has_its_own_bounded_cache():
    first, second = CallRecorder(), CallRecorder()
    assert [first.compute_square(value) for value in (1, 2, 1, 3, 2)] == [1, 4, 1, 9, 4]
    assert second.compute_square(3) == 9
    assert (first.calls, second.calls) == ([1, 2, 3, 2], [3])


def test_instance_is_released_without_garbage_collection():
    recorder = CallRecorder()
    recorder.compute_square(1)
    reference = weakref.ref(recorder)
    del recorder
    assert reference() is None
