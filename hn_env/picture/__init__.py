"""The picture of the table, drawn once for pages, pixels and live play.

`story` tells a match as moments, and `layout` turns a moment into plain shapes. `pixels` paints
those with Pillow, and `scripts/table.js` shows them as SVG. Neither knows anything of the game.
"""
