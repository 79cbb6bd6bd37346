import pytest
from ailments import example

from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.gui.state.doctor import Doctor


def heard(ui):
    """The codes, once the doctor has looked at the run on screen of its own accord."""
    ui.wait_until(lambda: ui.window.doctor.is_current)
    return [finding.code for finding in ui.window.doctor.findings]


def follow_the_doctor(ui, name):
    ui.open(name)
    for _ in range(16):
        if heard(ui) and ui.window.doctor.shown:
            ui.click(ui.find("doctor_fix"))
        elif ui.run.finished:
            return
        else:
            ui.play_through()
    pytest.fail(f"Still ill: {ui.message}")


def test_the_fixes_and_play_take_the_naive_squares_to_961(ui):
    follow_the_doctor(ui, "squares-naive")
    assert float(ui.headline["Next value"]) == pytest.approx(961, abs=1)


def test_the_fixes_and_play_teach_the_naive_ring(ui):
    follow_the_doctor(ui, "ring-naive")
    assert float(ui.headline["Training accuracy"].split()[0]) >= 98


def test_findings_are_explained_marked_and_fixed_and_a_fix_is_undone(ui):
    ui.open("ring-naive")
    ui.session.edit("", lambda run: trained(run, 20))
    ill, spotlight, error = ui.run, ui.window.spotlight, ui.window.stage.error
    assert heard(ui) == ["restarting", "symmetric"]
    assert "throws the last one's work away" in ui.message
    assert (error.property("marked"), spotlight.isVisible()) == (True, False)

    ui.click("1 of 2")
    ui.click("Why?")
    assert "4 of 4 neurons are copies" in ui.message
    assert ui.find("reason").isVisible()
    assert "same gradient" in ui.find("reason").text()
    assert (error.property("marked"), spotlight.isVisible()) == (False, True)
    (box,), diagram = spotlight.boxes(), ui.find("Network").diagram
    assert all(box.contains(diagram.box(1, neuron)) for neuron in range(4))
    assert not box.contains(diagram.centre(2, 0))

    ui.click("Start from random weights")
    assert "symmetric" not in heard(ui)
    ui.do("undo")
    assert ui.run is ill
    assert ui.window.doctor.fix("restarting")
    assert ui.run.setup.training.mistakes == ()
    assert not ui.window.doctor.fix("restarting")


def test_a_dismissed_doctor_keeps_quiet_until_asked(ui):
    ui.press("Ctrl+D")
    ui.wait_until(lambda: "nothing wrong" in ui.message)
    ui.open("ring-naive")
    ui.session.edit("", lambda run: trained(run, 1))
    assert "symmetric" in heard(ui)
    ui.click(ui.window.strip.close_button)
    assert ui.message == ui.run.about.notes
    assert not ui.window.spotlight.isVisible()
    ui.press("Ctrl+D")
    assert ui.message.startswith("Doctor:")


def test_the_doctor_waits_for_training_unless_it_is_asked(ui):
    ui.open("ring-naive")
    assert heard(ui) == ["symmetric"]
    assert ui.message == ui.run.about.notes
    assert not ui.window.spotlight.isVisible()
    ui.press("Ctrl+D")
    assert "copies" in ui.message


def test_the_doctor_can_be_switched_to_speak_only_when_asked(ui):
    ui.menu("Train", "Doctor Only When Asked")
    ui.open("ring-naive")
    ui.session.edit("", lambda run: trained(run, 20))
    assert heard(ui) == ["restarting", "symmetric"]
    assert ui.message == ui.run.about.notes
    ui.press("Ctrl+D")
    ui.click("Keep the weights")
    ui.session.edit("", lambda run: trained(run, 20))
    assert "symmetric" in heard(ui)
    assert not ui.message.startswith("Doctor:")
    assert Doctor(ui.session).only_when_asked  # As in the next window.


def test_a_finding_appears_while_training_goes_on(ui):
    ui.session.edit("", lambda _: example("moons", learning_rate=0, epochs=2000))
    ui.session.set_speed(200)
    ui.click("Play")
    ui.wait_until(lambda: "has stayed near" in ui.message)
    assert ui.session.playing


def test_a_mistake_stays_in_sight_while_it_is_on(ui):
    warning, more = ui.find("mistakes_warning"), ui.window.sidebar.training.more.button
    assert not warning.isVisible()
    more.click()
    ui.find("slope_at_output").click()
    more.click()
    assert ui.run.setup.training.mistakes == ("slope_at_output",)
    assert heard(ui) == ["wrong_gradient"]
    ui.click("1 mistake is on")
    ui.wait_until(lambda: not ui.find("reset_each_epoch").visibleRegion().isEmpty())
    ui.press("Ctrl+D")
    ui.click("Correct the gradient")
    assert not warning.isVisible()
    assert not ui.find("slope_at_output").isChecked()


def test_the_button_of_a_fix_keeps_the_ampersand_of_a_name(ui):
    rows = [[row % 2, row] for row in range(40)]
    task = ClassificationTask.of(inputs=rows, labels=["a", "b"] * 20, input_names=["R&D", "x"])
    ui.session.edit("", lambda _: edits.new_run(task))
    assert heard(ui) == ["leak"]
    ui.do("doctor")
    button = ui.find("doctor_fix")
    assert (button.text(), button.shortcut().isEmpty()) == ("Ignore 'R&&D'", True)
