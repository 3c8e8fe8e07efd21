from .positions import read_positions as read_positions
from .posts import read_posts as read_posts
from .prices import read_prices as read_prices
