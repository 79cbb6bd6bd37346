"""The Network tab, which is `view`.

`diagram` says where things lie, `picture` draws them, and `hands` lets the user change them.
`wiring` joins the three, for this tab and for the worksheet's diagram.
"""
