"""Names that serve in C++, in Python and in an exported header."""

import keyword
import re
import unicodedata

LONGEST = 56  # leaves room for a suffix under the limit of 64

RESERVED = """
    alignas alignof and_eq asm auto bitand bitor bool case catch char compl concept const constexpr
    decltype default delete do double enum explicit export extern false float friend goto inline
    int long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public
    register requires restrict short signed sizeof static struct switch template this throw true
    typedef typeid typename typeof union unsigned using virtual void volatile xor xor_eq
    Args LAUNCH kevo std NULL EOF NAN INFINITY errno linux unix stdin stdout stderr
    workspace prepared stream torch module state
"""


def identifier(wish: str, prefix: str) -> str:
    plain = unicodedata.normalize("NFKD", wish).encode("ascii", "ignore").decode()
    name = "_".join(re.findall("[A-Za-z0-9]+", plain))[:LONGEST].rstrip("_")
    is_usable = name[:1].isalpha() and not keyword.iskeyword(name) and name not in RESERVED.split()
    return name if is_usable else f"{prefix}_{name}".rstrip("_")


def problem_name(file_stem: str) -> str:
    """23_Softmax becomes softmax_23, which also keeps it apart from the built-in softmax."""
    number, _, rest = file_stem.lower().partition("_")
    if number.isdigit() and rest:
        return f"{identifier(rest, 'model')}_{number[:6]}"
    return identifier(file_stem.lower(), "model")


class Names:
    def __init__(self) -> None:
        # The folder's Python files use these beside the tensors' names.
        self.taken = {"call", "example", "holding", "leaves_of", "model", "new_module", "timed"}

    def take(self, wish: str) -> str:
        stem = name = identifier(wish, "the")
        count = 1
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}"
        self.taken.add(name)
        return name
