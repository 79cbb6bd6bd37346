"""The Network tab, which is `view`.

`diagram` says where things lie, `painter` draws them, and `weight_editor` lets the user change
them. `diagram_view` joins the three, for this tab and for the worksheet's diagram.
"""
