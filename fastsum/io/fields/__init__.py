"""Records to posts: which field is which column, and which posts are left out."""
