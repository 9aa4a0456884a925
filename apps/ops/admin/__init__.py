"""The admin site. Every process imports this package for `config`, so it must not import its submodules."""
