# Turns doc/interface.md into the reference's first page.

# A heading of one word gets the anchor that other Markdown readers give it.
s/^## ([A-Za-z]+)$/& {#\L\1}/

# A function's name in the tables becomes a link to its entry.
/^\|/ s/`(skl_[a-z_]+)`/\1()/g

# The manual's other pages are not part of the reference, so a link to one becomes its path.
s/\[([^]]+)\]\(([a-z-]+\.md)(#[a-z-]+)?\)/\1 (`doc\/\2`)/g
