name: deduced
