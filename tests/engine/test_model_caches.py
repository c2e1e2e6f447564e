import weakref

from engine.model_caches import cached_by_model


class Model:
    pass


def test_the_last_two_models_keep_their_results_and_are_not_kept_alive():
    calls = []
    doubled = cached_by_model(lambda _model, number: calls.append(number) or 2 * number)
    a, b, c = Model(), Model(), Model()
    asked = [(a, 1), (b, 2), (a, 1), (c, 3), (a, 1), (b, 2), (b, 4)]
    assert [doubled(*each) for each in asked] == [2, 4, 2, 6, 2, 4, 8]
    assert calls == [1, 2, 3, 2, 4]
    reference = weakref.ref(b)
    del b, asked
    assert reference() is None
