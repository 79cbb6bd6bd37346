"""The views of a recurrent network: unrolled, its states, and its gradient at each step."""
