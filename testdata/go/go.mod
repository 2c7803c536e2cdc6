module example.org/scenes

go 1.19
