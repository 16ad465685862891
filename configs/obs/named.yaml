name: named
