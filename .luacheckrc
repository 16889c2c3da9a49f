std = "lua54"
globals = { "dig", "package" }
max_line_length = 120
