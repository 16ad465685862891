name: last
