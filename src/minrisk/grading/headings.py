"""What a heading says of the values under it."""

import re
from typing import Literal

Topic = Literal[
    "decisions",
    "posteriors",
    "boundaries",
    "direction",
    "risks",
    "error_rate",
    "bayes_risk",
    "counts",
]
Objective = Literal["error", "risk"]
"""What a decision rule minimises."""
Basis = Literal["densities", "training", "leave_one_out", "test"]
"""What an error rate or a mean loss is measured on."""

_RULE = (
    r"(?:min[a-z]*\.?|least)[ _-]*(?:error(?:[ _-]rate(?= decision| rule))?|risk)"
    r"|最小(?:错误率?|风险)"
)
_RATE = r"error[ _-]?rate|bayes[ _]error|\bp\((?:e|error)\)|错误率|误判率"
_MEAN_LOSS = (
    r"(?:bayes|expected|mean|average|overall)[ _](?:risk|loss)"
    r"|(?:贝叶斯|期望|平均|总)(?:风险|损失)"
)
# The first that matches wins: a "decision boundary" is a boundary. None is for look-alikes.
_TOPICS: list[tuple[str, Topic | None]] = [
    (r"ratio\b|odds|table|matrix of loss|function|region|似然比|表$|函数|区域|决策域", None),
    (r"neyman|minimax|最小最大|posterior (?:mean|var)|后验(?:均值|方差)", None),
    (r"(?:type i+|class \w+) error|error rate (?:of|for) class|类的?错误率", None),
    (r"posterior|后验|^p\s*\((?!x\s*\|).*\||^p_?w\d_?x$", "posteriors"),
    (r"conditional[ _]risk|条件风险|^r\s*\(.*\||^r\d(?:_?x)?$|^risks$|^risk_(?!dec|bou)", "risks"),
    (r"boundar|threshold|offset|(?:^| )[wy]_?0$|分界|边界|阈值", "boundaries"),
    (r"direction|^w\*?$|方向", "direction"),
    (_RATE, "error_rate"),
    (_MEAN_LOSS, "bayes_risk"),
    (r"decision|predict|^results?(?![a-z])|决策|判决|分类结果|预测", "decisions"),
]
_BASES: dict[Basis, str] = {
    "leave_one_out": r"leave.one.out|\bloo\b|留一",
    "training": r"train|resubstitution|训练",
    "test": r"test|测试",
    "densities": r"theor|exact|理论",
}


def topic_of(heading: str) -> Topic | None:
    """What the values are. A rule's name, such as "minimum risk", does not say."""
    words = re.sub(_RULE, "", heading.casefold()).strip(" _,()")
    return next((topic for pattern, topic in _TOPICS if re.search(pattern, words)), None)


def rule_of(text: str, loosely: bool = False) -> Objective | None:
    """The one rule that `text` names. `loosely`, the word "risk" or "error" is enough."""
    names = re.findall(_RULE, text.casefold())
    if loosely and not names:
        names = re.findall("risk|风险|error|错误率", text.casefold())
    rules: set[Objective] = {"risk" if re.search("risk|风险", name) else "error" for name in names}
    return rules.pop() if len(rules) == 1 else None


def basis_of(heading: str) -> Basis | None:
    """The rows that a heading says a rate was measured on."""
    return next((basis for basis, words in _BASES.items() if re.search(words, heading, re.I)), None)
