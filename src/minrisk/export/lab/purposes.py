"""What each subroutine is for, in the reader's language. Its formulas stand in its template."""

from minrisk.messages import Message

PURPOSES = {
    "gaussians": Message("Normal class densities: one mean and one covariance for each class."),
    "scatter_matrices": Message("The mean m_i and the scatter matrix S_i of each class."),
    "estimate_qda": Message("Estimate a normal density with its own covariance for each class."),
    "estimate_lda": Message("Estimate normal densities that share one pooled covariance."),
    "estimate_naive": Message("Naive Bayes: independent features, so only the variances are kept."),
    "estimate_nearest_mean": Message(
        "One variance for all classes and features, so that the Euclidean distance decides."
    ),
    "log_gaussians": Message(
        "The log density of each row of x in each class. It is worked out directly, because far "
        "from the mean the density itself underflows to 0."
    ),
    "estimate_discrete": Message(
        "Naive Bayes: count each value of a feature in each class. A value that no class has is "
        "no evidence, and a numeric feature gets a normal density."
    ),
    "log_discrete": Message("The features are independent, so their log probabilities add."),
    "parzen_windows": Message("A Parzen estimate keeps the samples and each class's widths h."),
    "log_parzen": Message(
        "The log of the mean of Gaussian windows, one on each sample. The largest exponent is "
        "taken out first, so that the sum cannot underflow."
    ),
    "log_parzen_box": Message("Count the k_i samples of each class in a box of edge h around x."),
    "nearest_neighbours": Message("The nearest-neighbour rule keeps the samples, k and the units."),
    "log_knn": Message(
        "Count the k_i of the k nearest samples in each class; all that tie for place k count. "
        "The volume V is the same for every class, and cancels in Bayes' rule."
    ),
    "class_shares": Message("Estimate the priors by each class's share of the samples."),
    "smoothed_shares": Message("Estimate the priors after adding b to the size of each class."),
    "estimate_mean": Message(
        "The density of a new sample, if Sigma is known and the mean has a normal prior."
    ),
    "log_share_per_volume": Message(
        "The share of the samples in the ball that reaches the k-th nearest, over its volume V."
    ),
    "bayes_posterior": Message(
        "Bayes' rule. Taking out the largest g first keeps exp from giving 0 / 0. Where every "
        "density is 0, the priors remain."
    ),
    "minimum_error": Message(
        "Decide the class of largest posterior. Rounding sends a tie to the first."
    ),
    "conditional_risk": Message("The expected loss of each action, given x."),
    "minimum_risk": Message("Take the action of least risk. Rounding sends a tie to the first."),
    "zero_one_loss": Message("Every error costs 1. Under this loss, the risk is the error rate."),
    "gaussian_boundaries": Message(
        "Where the two risks are equal. The log of this condition is a quadratic in x, so unequal "
        "variances can give two boundaries."
    ),
    "search_boundaries": Message(
        "Find where the decision changes along a fine grid, then narrow each place by bisection."
    ),
    "expected_loss": Message("Integrate the loss over the decision regions, with the normal CDF."),
    "fisher_discriminant": Message(
        "The direction w that maximises J, the scatter between the classes over that within them. "
        "It is returned with length 1, and points to the first class."
    ),
    "fisher_directions": Message(
        "For c classes, the best c - 1 directions are the leading eigenvectors of inv(Sw) Sb."
    ),
    "after_pca": Message(
        "Find the discriminant among the leading principal components, then express it in the "
        "original features. A value of keep below 1 is a share of the variance."
    ),
    "project": Message("Project each row of x on Fisher's direction."),
    "midpoint_threshold": Message("The midpoint of the projected means."),
    "weighted_threshold": Message("The projected means, weighted by the numbers of samples."),
    "bayes_threshold": Message(
        "The midpoint of the projected means, moved toward the class of lower prior."
    ),
    "decide_by_threshold": Message("The first class from z0 upward, and the second below it."),
    "estimate_weighted": Message("Normal densities, moved to cross at the weighted threshold."),
    "estimate_projected": Message("Estimate normal densities for the projected samples."),
    "log_projected": Message("The log density of each row's projection in each class."),
    "leave_one_out": Message(
        "The posteriors of each sample under the model trained on all the others. Priors that "
        "are estimated are estimated without it too."
    ),
    "confusion_matrix": Message("Count the samples by true class (rows) and decision (columns)."),
    "mean_loss": Message(
        "The mean loss of the counted decisions. Priors, if given, weight the classes."
    ),
    "rows_that_differ": Message("The numbers, from 1, of the rows where a and b differ."),
    "log": Message("The natural logarithm, with no warning at 0."),
    "show": Message("Print numbers under a heading."),
    "show_decisions": Message("Print decisions by name."),
    "show_tables": Message("Print each feature's table, with one row for each class."),
    "grid_points": Message("Evenly spaced points to draw on."),
    "new_figure": Message("Open a figure with a title and axis labels."),
    "look": Message("The colour and legend entry of the i-th class or action."),
    "plot_points": Message("Draw points with the marker of the i-th class or action."),
    "show_legend": Message("Name all that has been drawn so far."),
    "plot_curves": Message("Draw one curve for each class or action."),
    "mark_decisions": Message("Mark each sample on the curve of its decision."),
    "plot_regions": Message("Colour the plane by decision, and draw the samples on it."),
    "plot_density": Message("Draw a density as a curve or as contours, with the samples."),
    "plot_bars": Message("Draw a group of bars for each sample."),
    "plot_direction": Message("Draw the samples, with Fisher's direction through their centre."),
    "plot_projections": Message("Draw the projections of each class, and the threshold."),
}
