from tests.render.actors.detector.score import iou, match


def thing(box, visible=1.0, name="vehicle"):
    return {"class": name, "box": box, "visible": visible}


def detection(box, score=0.9, label="car"):
    return {"label": label, "score": score, "box": box}


def outcomes(truth, found):
    return sorted(outcome for outcome, _ in match(truth, found, "vehicle"))


BOX = [0, 0, 40, 40]


def test_iou_is_shared_area_over_joint_area():
    assert iou(BOX, [20, 0, 60, 40]) == 1 / 3
    assert iou(BOX, [50, 50, 60, 60]) == 0


def test_a_second_detection_of_one_object_is_false():
    assert outcomes([thing(BOX)], [detection(BOX), detection(BOX, label="truck")]) == [
        "false",
        "hit",
    ]


def test_a_loose_box_is_both_false_and_a_miss():
    assert outcomes([thing(BOX)], [detection([20, 0, 60, 40])]) == ["false", "miss"]


def test_unsure_detections_and_other_classes_do_not_count():
    found = [detection(BOX, score=0.69), detection(BOX, label="person")]
    assert outcomes([thing(BOX), thing(BOX, name="person")], found) == ["miss"]


def test_small_and_hidden_objects_are_ignored_whether_found_or_not():
    for ineligible in (thing([0, 0, 40, 31]), thing(BOX, visible=0.69)):
        assert outcomes([ineligible], [detection(BOX)]) == []
        assert outcomes([ineligible], []) == []
