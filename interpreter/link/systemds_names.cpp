#include "interpreter/link/systemds_names.hpp"

#include <algorithm>

namespace hoplop {
namespace {

// Each name ends in a blank.
constexpr std::string_view library_names =
    "WoE WoEApply abstain adasyn als alsCG alsDS alsPredict alsTopkPredict ampute apply_pipeline arima auc "
    "autoencoder_2layer bandit bivar components confusionMatrix cooccurrenceMatrix cor correctTypos "
    "correctTyposApply cox cspline csplineCG csplineDS cvlm dbscan dbscanApply decisionTree decisionTreePredict "
    "dedup deepWalk denialConstraints differenceStatistics discoverFD dist dmv ema executePipeline f1Score "
    "ffPredict ffTrain fit_pipeline fixInvalidLengths fixInvalidLengthsApply flattenQuantile frameSort "
    "frequencyEncode frequencyEncodeApply garch gaussianClassifier getAccuracy glm glmPredict glove gmm gmmPredict "
    "gnmf gridSearch hospitalResidencyMatch hyperband img_brightness img_brightness_linearized img_crop "
    "img_crop_linearized img_cutout img_cutout_linearized img_invert img_invert_linearized img_mirror "
    "img_mirror_linearized img_posterize img_posterize_linearized img_rotate img_rotate_linearized "
    "img_sample_pairing img_sample_pairing_linearized img_shear img_shear_linearized img_transform "
    "img_transform_linearized img_translate img_translate_linearized impurityMeasures imputeByFD imputeByFDApply "
    "imputeByKNN imputeByMean imputeByMeanApply imputeByMedian imputeByMedianApply imputeByMode imputeByModeApply "
    "incSliceLine independentSubnetTrain intersect km kmeans kmeansPredict knn knnGraph knnbf l2svm l2svmPredict "
    "lasso lenetPredict lenetTrain lm lmCG lmDS lmPredict lmPredictStats logSumExp mae mape matrixProfile mcc "
    "mdedup mice miceApply mse msmape msvm msvmPredict multiLogReg multiLogRegPredict na_locf naiveBayes "
    "naiveBayesPredict normalize normalizeApply nrmse outlier outlierByArima outlierByIQR outlierByIQRApply "
    "outlierBySd outlierBySdApply pageRank pca pcaInverse pcaTransform pnmf ppca psnr quantizeByCluster raGroupby "
    "raJoin raSelection randomForest randomForestPredict rmse scale scaleApply scaleMinMax scaleRobust "
    "scaleRobustApply selectByVarThresh ses setdiff shapExplainer sherlock sherlockPredict shortestPath sigmoid "
    "skewness sliceLine sliceLineDebug sliceLineExtract slicefinder smape smote softmax split splitBalanced "
    "sqrtMatrix stableMarriage statsNA steplm stratstats symmetricDifference tSNE toOneHot tomeklink topk_cleaning "
    "underSampling union univar vectorToCsv wer winsorize winsorizeApply xdummy1 xdummy2 xgboost "
    "xgboostPredictClassification xgboostPredictRegression ";

constexpr std::string_view internal_builtins[] = {"autoDiff",          "federated", "lineage", "local", "paramserv",
                                                  "quantize_compress", "range",     "sql",     "tensor"};

// By how their names begin.
constexpr std::string_view builtins_with_named_arguments[] = {
    "aggregate",   "avg_pool", "cdf",       "contains", "conv2d",    "countDistinct",
    "frame",       "icdf",     "lower.tri", "matrix",   "max_pool",  "order",
    "pchisq",      "pexp",     "pf",        "pnorm",    "pt",        "qchisq",
    "qexp",        "qf",       "qnorm",     "qt",       "rand",      "read",
    "removeEmpty", "replace",  "toString",  "tokenize", "transform", "unique",
    "upper.tri",   "write"};

}  // namespace

std::vector<std::string_view> systemds_library_names() {
  std::vector<std::string_view> names;
  for (std::string_view rest = library_names; !rest.empty(); rest.remove_prefix(names.back().size() + 1))
    names.push_back(rest.substr(0, rest.find(' ')));
  return names;
}

bool is_systemds_internal(std::string_view name) {
  return std::ranges::find(internal_builtins, name) != std::end(internal_builtins);
}

bool systemds_checks_argument_names(std::string_view builtin) {
  return std::ranges::any_of(builtins_with_named_arguments,
                             [&](std::string_view start) { return builtin.starts_with(start); });
}

}  // namespace hoplop
