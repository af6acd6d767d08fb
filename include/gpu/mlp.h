/** @file
 * Classification and regression with networks of ReLU layers, alone or in an ensemble. core.h states the conventions.
 */
#ifndef GPU_MLP_H
#define GPU_MLP_H

#include "gpu/core.h"
#include "gpu/gemm.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A set of samples, with or without labels, before any scaling. It belongs to no context. */
typedef struct gpu_mlp_data gpu_mlp_data;

/** Whether a table's first row names its columns. */
typedef int32_t gpu_mlp_header;
enum {
  GPU_MLP_HEADER_AUTO = 0, /**< The content decides. */
  GPU_MLP_HEADER_YES = 1,  /**< The first row names the columns. */
  GPU_MLP_HEADER_NO = 2,   /**< The first row is data. */
  GPU_MLP_HEADER_SKIP = 3  /**< The first row is a header, but it is ignored and columns are taken in order. */
};

/** The decimal mark of numbers such as 1,200. */
typedef int32_t gpu_mlp_decimal;
enum {
  GPU_MLP_DECIMAL_AUTO = 0,  /**< The table or the model must show which it is. */
  GPU_MLP_DECIMAL_POINT = 1, /**< 1,200 is twelve hundred. */
  GPU_MLP_DECIMAL_COMMA = 2  /**< 1.200 is twelve hundred. */
};

/** The order of day, month and year in dates such as 01/02/03. */
typedef int32_t gpu_mlp_date_order;
enum {
  GPU_MLP_DATE_ORDER_AUTO = 0, /**< The column or the model must show which it is. */
  GPU_MLP_DATE_ORDER_DMY = 1,  /**< Day, month, year. */
  GPU_MLP_DATE_ORDER_MDY = 2,  /**< Month, day, year. */
  GPU_MLP_DATE_ORDER_YMD = 3   /**< Year, month, day. */
};

/** What the values of a column in memory stand for. */
typedef int32_t gpu_mlp_column_kind;
enum {
  GPU_MLP_COLUMN_KIND_NUMBER = 0,  /**< Plain numbers. */
  GPU_MLP_COLUMN_KIND_TIME = 1,    /**< Seconds since 1970 in UTC. */
  GPU_MLP_COLUMN_KIND_TEXT = 2,    /**< Indices of words, which are parsed as a file's cells are. */
  GPU_MLP_COLUMN_KIND_CATEGORY = 3 /**< Indices of words, which name categories and are not parsed. */
};

/** How to read samples. A table's column is given by its name, by its number from 0 or from -1 at the end, or as
 * "first" or "last". */
typedef struct gpu_mlp_data_options {
  int64_t struct_size;
  /** A file with a label for each sample. @default NULL: found beside the samples or in the table */
  const char* labels_path;
  /** The table's column of labels: a name, a number from 0, first or last. Regression takes several, separated by
   * commas. @default NULL: found from the table */
  const char* label_column;
  /** The columns whose numbers name categories, separated by commas. @default NULL: none */
  const char* category_columns;
  /** The columns to leave out, separated by commas. @default NULL: none */
  const char* ignore_columns;
  /** Whether the table's first row names its columns. @default GPU_MLP_HEADER_AUTO: found from the table */
  gpu_mlp_header header;
  /** Read a folder's test files, if it has any, in place of its training files. @default false */
  int32_t test_part;
  /** The decimal mark, for a table in which numbers such as 1,200 are ambiguous. @default GPU_MLP_DECIMAL_AUTO */
  gpu_mlp_decimal decimal_mark;
  /** The order of day, month and year, for dates such as 01/02/2024. @default GPU_MLP_DATE_ORDER_AUTO */
  gpu_mlp_date_order date_order;
  /** The column with each row's weight in training. @default NULL: all rows count alike */
  const char* weight_column;
  /** The columns that predictions carry along, such as identifiers, separated by commas. @default NULL: none */
  const char* keep_columns;
} gpu_mlp_data_options;

typedef struct gpu_mlp_data_info {
  int64_t struct_size;
  int64_t rows;
  int64_t columns;       /**< For a table, this counts the column of labels too. */
  int64_t has_test_part; /**< Not 0 if it is the training part of a folder that has test files too. */
  const char* warnings;  /**< One warning on each line, as in every info struct. */
} gpu_mlp_data_info;

GPU_API gpu_status gpu_mlp_data_options_init(gpu_mlp_data_options* options, int64_t struct_size);
/** Reads a table in text, an array whose first axis is the samples (IDX, .npy, safetensors or raw .bin), or a folder
 * laid out as MNIST's is. */
GPU_API gpu_status gpu_mlp_data_read(const char* path, const gpu_mlp_data_options* options, gpu_mlp_data** data);
/** Copies row-major `values`, in which NaN is missing. `labels` are any integers up to 2^53 in size, or NULL.
 * `names` is NULL, or has one for each column, and then serves as a table's header does. */
GPU_API gpu_status gpu_mlp_data_create(int64_t rows, int64_t columns, const float* values, const int64_t* labels,
                                       GPU_OPTIONAL const char* const* names, gpu_mlp_data** data);
/** Like gpu_mlp_data_create, but the values are scaled before they are rounded to float32, as timestamps need. */
GPU_API gpu_status gpu_mlp_data_create_float64(int64_t rows, int64_t columns, const double* values,
                                               const int64_t* labels, GPU_OPTIONAL const char* const* names,
                                               gpu_mlp_data** data);
GPU_API gpu_status gpu_mlp_data_create_int64(int64_t rows, int64_t columns, const int64_t* values,
                                             const int64_t* labels, GPU_OPTIONAL const char* const* names,
                                             gpu_mlp_data** data);
/** The same for a table whose columns are of several kinds, with one of `kinds` for each. Without `labels`, they are
 * found in the table as in a file's, and may then be text or any numbers. `options` may pick columns, and settle how
 * text is read. */
GPU_API gpu_status gpu_mlp_data_create_table(int64_t rows, int64_t columns, const double* values,
                                             const gpu_mlp_column_kind* kinds, int64_t word_count,
                                             const char* const* words, const int64_t* labels,
                                             GPU_OPTIONAL const char* const* names, const gpu_mlp_data_options* options,
                                             gpu_mlp_data** data);
GPU_API void gpu_mlp_data_destroy(gpu_mlp_data* data);
GPU_API gpu_status gpu_mlp_data_get_info(const gpu_mlp_data* data, gpu_mlp_data_info* info, int64_t struct_size);

/** A network or an ensemble, with its scaling, categories, classes and the state of its training. It belongs to no
 * context, and never changes. */
typedef struct gpu_mlp_model gpu_mlp_model;

/** What kind of model is trained. */
typedef int32_t gpu_mlp_recipe;
enum {
  GPU_MLP_RECIPE_AUTO = 0,    /**< An ensemble that suits the data, unless the options describe a single network. */
  GPU_MLP_RECIPE_ORIGINAL = 1 /**< One plain network, as the options describe it. */
};

/** What a model predicts. */
typedef int32_t gpu_mlp_task;
enum {
  GPU_MLP_TASK_AUTO = 0,           /**< The labels decide. */
  GPU_MLP_TASK_CLASSIFICATION = 1, /**< A class, with the probability of each. */
  GPU_MLP_TASK_REGRESSION = 2      /**< One number or several. */
};

/** The update rule of training. */
typedef int32_t gpu_mlp_optimizer;
enum {
  GPU_MLP_OPTIMIZER_SGD = 0,      /**< Stochastic gradient descent. */
  GPU_MLP_OPTIMIZER_MOMENTUM = 1, /**< Stochastic gradient descent with momentum. */
  GPU_MLP_OPTIMIZER_ADAM = 2      /**< Adam, with weight decay as in AdamW. */
};

/** How the learning rate falls from epoch to epoch, towards 0 after the last. */
typedef int32_t gpu_mlp_schedule;
enum {
  GPU_MLP_SCHEDULE_CONSTANT = 0, /**< It does not fall. */
  GPU_MLP_SCHEDULE_LINEAR = 1,   /**< It falls along a line. */
  GPU_MLP_SCHEDULE_COSINE = 2    /**< It falls along half a cosine wave. */
};

/** How numbers are standardised. */
typedef int32_t gpu_mlp_scaling;
enum {
  GPU_MLP_SCALING_AUTO = 0,    /**< Pixels share one scale, and other columns each have their own. */
  GPU_MLP_SCALING_COLUMNS = 1, /**< Each column has its own mean and standard deviation. */
  GPU_MLP_SCALING_SHARED = 2,  /**< All columns share one mean and standard deviation. */
  GPU_MLP_SCALING_NONE = 3     /**< Numbers are used as they are. */
};

/** Which implementation trains the network. */
typedef int32_t gpu_mlp_kernel;
enum {
  GPU_MLP_KERNEL_AUTO = 0,   /**< The fastest one that fits the network. */
  GPU_MLP_KERNEL_FUSED = 1,  /**< One kernel runs whole training steps. */
  GPU_MLP_KERNEL_GENERAL = 2 /**< The tensor and GEMM engines, which train any network. */
};

/** The figures of one epoch. A figure that was not measured is NaN. An ensemble's are over the members that are still
 * training, each of which is tested on its own fold. */
typedef struct gpu_mlp_epoch {
  int64_t struct_size;
  int64_t number; /**< Epochs are counted from 1. */
  double loss;    /**< The mean training loss. Each batch's is measured before its step. */
  double test_loss;
  double test_accuracy;      /**< From 0 to 1, on the test data or the rows held back. */
  double samples_per_second; /**< It is NaN for an epoch that was read from a file. */
  double test_r2;            /**< In regression, this takes the place of the accuracy. */
  int64_t is_of_an_ensemble; /**< It is 0 for a single network. */
} gpu_mlp_epoch;

/** Return 0 to go on and anything else to cancel. */
typedef int32_t (*gpu_mlp_epoch_callback)(const gpu_mlp_epoch* epoch, void* user_data);

/** The settings of training. The hidden layers, epochs, batch, optimizer, schedule, learning rate, momentum, weight
 * decay, shuffling, scaling, precision and kernel describe a single network, and setting any of them trains one,
 * unless `members` is set too. */
typedef struct gpu_mlp_options {
  int64_t struct_size;
  int64_t hidden_count;  /**< The number of hidden layers, which is 1 by default. With 0 the model is linear. */
  const int64_t* hidden; /**< The width of each hidden layer, which is 1,024 by default. */
  /** The total number of epochs, including those that a resumed model has had. @network @range [0, inf) @default 10 */
  int64_t epochs;
  /** The samples in one step. An epoch's last batch is filled up with its first rows. @network @range [1, inf) @default
   * 32 */
  int64_t batch;
  /** Only this many rows from the top of the data are used. @range [1, inf) @default 0: all rows */
  int64_t limit;
  /** The update rule. @network @default GPU_MLP_OPTIMIZER_SGD */
  gpu_mlp_optimizer optimizer;
  /** How the learning rate falls over the epochs. @network @default GPU_MLP_SCHEDULE_CONSTANT */
  gpu_mlp_schedule schedule;
  /** The learning rate of the first epoch. @network @range [0, 3.4e38] @default NaN: 0.01, or 0.001 for Adam */
  double learning_rate;
  /** The coefficient of the momentum optimizer, and Adam's beta1. On the command line it also turns sgd into momentum.
   * @network @range [0, 1) @default 0.9 */
  double momentum;
  /** The L2 penalty that is added to the gradient. Adam decouples it, as AdamW does. @network @range [0, 3.4e38]
   * @default 0 */
  double weight_decay;
  /** The share of each class that is kept out of training, to test on.
   * @range [0, 1) @default NaN: 0.2, or 0 with test data or for an ensemble, which tests on its folds */
  double holdout;
  /** The random seed of the initial weights, the holdout and the order of rows. @default 0 */
  uint64_t seed;
  /** Shuffle the rows in every epoch. @network @default true */
  int32_t shuffle;
  /** How numbers are standardised. @network @default GPU_MLP_SCALING_AUTO: shared for pixels, and otherwise by column
   */
  gpu_mlp_scaling scaling;
  /** The precision of the general kernel's products. TF32 rounds factors to 11 bits. @network @default
   * GPU_PRECISION_FLOAT32 */
  gpu_precision precision;
  /** Which implementation trains the network. @network @default GPU_MLP_KERNEL_AUTO */
  gpu_mlp_kernel kernel;
  const gpu_mlp_data* test;    /**< NULL, or data on which the model is tested after each epoch. */
  const gpu_mlp_model* resume; /**< NULL, or a model whose weights, optimizer state, scaling and classes are used. */
  /** The model is saved to this file as it trains. If the file exists, training resumes from it and from no other
   * model. @default NULL: no checkpoint */
  const char* checkpoint_path;
  gpu_progress_callback progress; /**< Its value is the epoch's mean loss so far. */
  gpu_mlp_epoch_callback on_epoch;
  void* user_data; /**< It is passed to both callbacks. */
  /** An ensemble that suits the data, or one plain network.
   * @default GPU_MLP_RECIPE_AUTO: an ensemble, unless an option describes a single network */
  gpu_mlp_recipe recipe;
  /** Whether the labels are classes or numbers to predict. @default GPU_MLP_TASK_AUTO: found from the labels */
  gpu_mlp_task task;
  /** The most seconds to train. An ensemble is planned to fit. @range (0, inf] @default 0: no limit */
  double time_limit;
  /** How much each class counts in training: balanced, or pairs such as yes=3,no=1. @default NULL: all alike */
  const char* class_weights;
  /** An ensemble of this many networks, one for each fold, in place of the recipe. They take the hidden widths, which
   * must be equal, and the epochs, batch, learning rate and weight decay. @range [1, 4096] @default 0: by the recipe */
  int64_t members;
} gpu_mlp_options;

/** How good a model is on some labelled rows, all of which count alike. A figure that does not apply is NaN. */
typedef struct gpu_mlp_score {
  int64_t struct_size;
  int64_t rows; /**< With none, every figure is NaN. */
  double loss;  /**< The cross-entropy, or half the squared error of the standardised targets. */
  double accuracy;
  double balanced_accuracy; /**< The mean of the classes' recalls. */
  double auc;               /**< The mean area under the ROC curve of each class against the rest. */
  double rmse;              /**< The root of the mean squared error over all targets. */
  double r2;                /**< The mean coefficient of determination of the targets that vary. */
  double baseline;          /**< The accuracy of the rows' commonest class, or the RMSE of their mean. */
  int64_t beats_baseline;   /**< Not 0 if the model leads the baseline by more than chance would explain. */
  int64_t from_folds;       /**< Not 0 if each row was answered only by the members of an ensemble that held it back. */
  int64_t targets;          /**< The length of the next two. */
  const double* target_rmse;
  const double* target_r2;
} gpu_mlp_score;

typedef struct gpu_mlp_model_info {
  int64_t struct_size;
  int64_t layers;
  /** There are layers + 1 widths: of the input, each hidden layer and the output. An ensemble has its first member's.
   */
  const int64_t* widths;
  int64_t classes; /**< It is 0 in regression. */
  const char* const* class_names;
  int64_t features;     /**< The number of columns that it reads. A category or a date gives several inputs. */
  int64_t label_column; /**< The training table's first column of labels, or -1 if they were given separately. */
  const char* label_name;
  int64_t training_rows;
  int64_t epochs; /**< The number of finished epochs. */
  /** The fields from here to the warnings describe the call that trained it. They are empty in a model from a file. */
  int64_t test_rows;
  int64_t steps;
  const char* kernel;
  double seconds; /**< The sum of the next four. */
  double preparing_seconds;
  double transfer_seconds;
  double training_seconds;
  double testing_seconds;
  const char* warnings;
  int64_t members; /**< The networks of an ensemble. It is 0 for a single network. */
  int64_t targets; /**< How many numbers it predicts. It is 0 in classification. */
  const char* const* target_names;
  int64_t takes_only_numbers; /**< Not 0 if no feature is a category, a date or text. */
  int64_t is_finished;        /**< It is 0 if training was stopped, and can be resumed. */
  /** The length of the next three, in which the most important column comes first. It is 0 for images, very wide tables
   * and models that were not tested. */
  int64_t important_columns;
  const int64_t* importance_columns;   /**< Their numbers in the training data. */
  const char* const* importance_names; /**< A name may be empty. */
  /** How much the squared error on test rows grows when the column is shuffled, as a share of the baseline's. */
  const double* importances;
} gpu_mlp_model_info;

GPU_API gpu_status gpu_mlp_options_init(gpu_mlp_options* options, int64_t struct_size);
/** With GPU_ERROR_CANCELLED, *model is set too and can be resumed. A loss that turns NaN is GPU_ERROR_BAD_ARGUMENT. */
GPU_API gpu_status gpu_mlp_train(gpu_context* context, const gpu_mlp_data* data, const gpu_mlp_options* options,
                                 gpu_mlp_model** model);
GPU_API void gpu_mlp_model_destroy(gpu_mlp_model* model);
GPU_API gpu_status gpu_mlp_model_get_info(const gpu_mlp_model* model, gpu_mlp_model_info* info, int64_t struct_size);
/** The options that it was trained with, and `resume` set to it. With these, the same data and the same device,
 * further training gives exactly the result of a run that was never interrupted. */
GPU_API gpu_status gpu_mlp_model_get_options(const gpu_mlp_model* model, gpu_mlp_options* options, int64_t struct_size);
/** Its score on the test data, the rows held back, or else an ensemble's folds. An interrupted model has none. */
GPU_API gpu_status gpu_mlp_model_get_score(const gpu_mlp_model* model, gpu_mlp_score* score, int64_t struct_size);
/** `index` counts from 0. */
GPU_API gpu_status gpu_mlp_model_get_epoch(const gpu_mlp_model* model, int64_t index, gpu_mlp_epoch* epoch,
                                           int64_t struct_size);
/** Copies weights of [widths[layer + 1], widths[layer]] and their bias from a single network. The counts are the
 * arrays' lengths. */
GPU_API gpu_status gpu_mlp_model_get_layer(const gpu_mlp_model* model, int64_t layer, float* weights,
                                           int64_t weight_count, float* bias, int64_t bias_count);
/** A model's file is in the safetensors format. Reading also accepts PyTorch's state dictionary of such a network,
 * whose input is then not scaled. */
GPU_API gpu_status gpu_mlp_model_read(const char* path, gpu_mlp_model** model);
GPU_API gpu_status gpu_mlp_model_write(const gpu_mlp_model* model, const char* path);
/** Writes the curves of loss and of accuracy or R² as SVG. */
GPU_API gpu_status gpu_mlp_model_write_plot(const gpu_mlp_model* model, const char* path);

/** A model's answers for some data, and how good they are if it has labels. */
typedef struct gpu_mlp_predictions gpu_mlp_predictions;

typedef struct gpu_mlp_predictions_info {
  int64_t struct_size;
  int64_t rows;
  int64_t classes;            /**< In regression it is 0, and the next two and `confusion` are NULL. */
  const int64_t* predicted;   /**< For each row, an index into the model's class_names. */
  const float* probabilities; /**< [rows, classes] */
  int64_t labelled;           /**< Rows with a label. With none, the next two are NaN and `confusion` is NULL. */
  double accuracy;            /**< A label that the model lacks counts as wrong. The next two leave it out. */
  double loss;
  const int64_t* confusion; /**< [true class, predicted class] */
  double seconds;
  const char* warnings;
  int64_t targets;      /**< It is 0 in classification. */
  const double* values; /**< [rows, targets] */
  int64_t kept_columns; /**< Those that the data's options named in keep_columns. */
  const char* const* kept_names;
  const char* const* kept_cells; /**< [rows, kept_columns], as they were typed. */
} gpu_mlp_predictions_info;

/** A table's columns are matched by name if it and the training table have headers, and otherwise by position. */
GPU_API gpu_status gpu_mlp_predict(gpu_context* context, const gpu_mlp_model* model, const gpu_mlp_data* data,
                                   gpu_mlp_predictions** predictions);
/** Answers one row within microseconds, on the calling thread, for a model that takes only numbers. `values` has one
 * for each of its features. `answers` gets each class's probability, or each target's value. */
GPU_API gpu_status gpu_mlp_predict_row(const gpu_mlp_model* model, const double* values, int64_t value_count,
                                       double* answers, int64_t answer_count);
GPU_API void gpu_mlp_predictions_destroy(gpu_mlp_predictions* predictions);
GPU_API gpu_status gpu_mlp_predictions_get_info(const gpu_mlp_predictions* predictions, gpu_mlp_predictions_info* info,
                                                int64_t struct_size);
GPU_API gpu_status gpu_mlp_predictions_get_score(const gpu_mlp_predictions* predictions, gpu_mlp_score* score,
                                                 int64_t struct_size);
/** Writes each row's class and probabilities, or its numbers, and then its kept cells. The file is CSV, or TSV if the
 * path ends in .tsv. */
GPU_API gpu_status gpu_mlp_predictions_write(const gpu_mlp_predictions* predictions, const char* path);

#ifdef __cplusplus
}
#endif

#endif
