"""The networks' inputs. None names an entity, a word or a label.

Model files hold weights under these names, so a name keeps its meaning for good.
"""

from enum import IntEnum, auto


class M(IntEnum):
    """Of a mention; all three networks read these."""

    # The linker's list
    BIAS = 0
    NO_LINKS = auto()
    ONE_LINK = auto()
    LINKS = auto()
    BEST_LINK = auto()
    LINK_ENTROPY = auto()
    LINK_MASS = auto()
    LINK_CERTAIN = auto()
    NIL_LISTED = auto()
    NIL_SCORE = auto()
    ANY_WHOLE_MATCH = auto()
    ANY_BASE_MATCH = auto()
    BEST_RESEMBLANCE = auto()
    LINKS_HOLDING_TEXT = auto()

    # The tagger's list
    NO_TYPES = auto()
    ONE_TYPE = auto()
    TYPES_CUT = auto()
    BEST_TYPE = auto()
    TYPE_DOUBT = auto()
    TYPE_CERTAIN = auto()

    # The text
    NO_TEXT = auto()
    CAPITALS = auto()
    LOWER_CASE = auto()
    ONE_WORD = auto()
    WORDS = auto()
    LETTERS = auto()

    # Mentions with the same text
    REPEATED = auto()
    REPEATS = auto()
    SAME_TEXT_NIL = auto()
    SAME_TEXT_MISSING = auto()

    # The nearest longer form, which ends with this text, starts with it or has it as initials
    LONGER_LAST = auto()
    LONGER_FIRST = auto()
    LONGER_INITIALS = auto()
    LONGER_WORDS = auto()
    LONGER_PLAIN = auto()
    LONGER_NO_LINKS = auto()
    LONGER_NIL = auto()
    LONGER_MISSING = auto()
    LONGER_TYPE_SURE = auto()
    LONGER_TYPES_AGREE = auto()

    # Coreference
    CHAIN = auto()
    CHAIN_NIL = auto()
    CHAIN_MISSING = auto()
    CHAIN_TYPES_AGREE = auto()

    # The document, and what it reveals of the tools: equal scores for equal texts mean that a
    # tool ignores context
    DOCUMENT_GROUPS = auto()
    DOCUMENT_ALONE = auto()
    DOCUMENT_RESEMBLANCE = auto()
    DOCUMENT_HOLDING_TEXT = auto()
    DOCUMENT_SAME_LINKS = auto()
    DOCUMENT_SAME_TYPES = auto()
    DOCUMENT_TYPE_DOUBT = auto()
    DOCUMENT_NO_LINKS = auto()
    DOCUMENT_UNLINKED = auto()
    DOCUMENT_TYPES_CHANGED = auto()
    DOCUMENT_LINKS_CHANGED = auto()


class L(IntEnum):
    """Of a link."""

    # The linker's score
    LOG_SCORE = 0
    SCORE = auto()
    BEST = auto()
    BEHIND_BEST = auto()
    BORROWED = auto()

    # The title, and how it compares with the mention's text
    NAMELESS = auto()
    WHOLE_MATCH = auto()
    BASE_MATCH = auto()
    TEXT_IN_TITLE = auto()
    TITLE_IN_TEXT = auto()
    SAME_LAST = auto()
    SAME_FIRST = auto()
    INITIALS = auto()
    RESEMBLANCE = auto()
    SAME_PREFIX = auto()
    BRACKET = auto()
    COMMA = auto()
    NUMBER = auto()
    LOWER_WORD = auto()
    WORDS = auto()

    # The title in rival titles, as Canada is in Economy_of_Canada, and in other mentions
    IN_RIVALS = auto()
    HOLDS_RIVALS = auto()
    TITLE_IS_A_MENTION = auto()
    STEMS_IN_MENTIONS = auto()
    LONGER_IN_TITLE = auto()

    # Belief in the entity, here and at other mentions
    BELIEF = auto()
    SAME_TEXT = auto()
    LONGER = auto()
    ELSEWHERE = auto()
    ELSEWHERE_AT_ALL = auto()
    CHAIN = auto()

    # Belief in other titles that share the words which this title adds to the text
    STEMS = auto()
    STEMS_LEAST = auto()
    STEMS_SHARE = auto()


class T(IntEnum):
    """Of a type."""

    # The tagger's score, here and for the same text; what the text's own cue suggests
    LOG_SCORE = 0
    SCORE = auto()
    BEST = auto()
    SAME_TEXT_LOG_SCORE = auto()
    TEXT_CUE = auto()

    # Belief in the type, here and at other mentions
    BELIEF = auto()
    SAME_TEXT = auto()
    LONGER = auto()
    BEFORE = auto()
    AFTER = auto()
    DOCUMENT = auto()
    CHAIN = auto()
