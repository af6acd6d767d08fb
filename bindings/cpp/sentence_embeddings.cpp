// Sentence embeddings from a BERT model such as sentence-transformers/all-MiniLM-L6-v2.
//
//   sentence_embeddings MODEL < TOKENS
//
// MODEL is a folder with config.json and model.safetensors, or the name of a model that `hf download` has fetched. Each
// line of the input holds one sentence's token numbers, and each line of the output its embedding, of length 1.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <gpu/gpu.hpp>
#include <iostream>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

namespace fs = std::filesystem;
using gpu::Index, gpu::Tensor;
using Sentence = std::vector<Index>;

fs::path variable_or(const char* name, const fs::path& fallback) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  return value != nullptr ? value : fallback;
}

fs::path folder_of(const std::string& model) {
  if (fs::is_directory(model)) return model;
  const fs::path home =
      variable_or("HF_HOME", variable_or("XDG_CACHE_HOME", variable_or("HOME", {}) / ".cache") / "huggingface");
  std::string folder = "models--" + model;
  if (const std::size_t slash = folder.find('/'); slash != std::string::npos) folder.replace(slash, 1, "--");
  const fs::path cached = variable_or("HF_HUB_CACHE", home / "hub") / folder;
  std::string revision;
  if (!(std::ifstream(cached / "refs/main") >> revision))
    throw std::runtime_error("there is no such folder or model; run: hf download " + model +
                             " config.json model.safetensors");
  return cached / "snapshots" / revision;
}

class Encoder {
 public:
  Encoder(const gpu::Context& context, const fs::path& folder)
      : context_(context), config_(nlohmann::json::parse(std::ifstream(folder / "config.json"))) {
    if (config_.at("model_type") != "bert" || config_.at("hidden_act") != "gelu")
      throw std::runtime_error("the model is not a BERT with GELU");
    const gpu::TensorFile file(folder / "model.safetensors");
    for (const std::string& name : file.names()) weights_[name] = file.tensor(context, name);
  }

  /// A row for each sentence: the mean of its tokens' last states, scaled to length 1.
  [[nodiscard]] Tensor embed(const std::vector<Sentence>& sentences) const {
    Index length = 0;
    for (const Sentence& sentence : sentences) length = std::max(length, std::ssize(sentence));
    std::vector<Index> padded;
    std::vector<Index> lengths;
    for (Sentence sentence : sentences) {
      lengths.push_back(std::ssize(sentence));
      sentence.resize(length);
      padded.insert(padded.end(), sentence.begin(), sentence.end());
    }
    const Index count = std::ssize(sentences);
    const Tensor places = Tensor::arange(context_, 0, static_cast<double>(length), gpu::Type::int64);
    const Tensor is_real = less(places, Tensor(context_, {count, 1}, lengths));

    Tensor x = embedding(weight("embeddings.word_embeddings"), Tensor(context_, {count, length}, padded)) +
               embedding(weight("embeddings.position_embeddings"), places) +
               weight("embeddings.token_type_embeddings").slice_at(0, 0);
    x = norm("embeddings.LayerNorm", x);
    for (int layer = 0; layer < config_.at("num_hidden_layers"); ++layer)
      x = block("encoder.layer." + std::to_string(layer) + ".", x, is_real.reshape({count, 1, 1, length}));
    const Tensor sums = (x * is_real.reshape({count, length, 1})).sum({1});
    return sums * rsqrt((sums * sums).sum({1}, true));
  }

 private:
  [[nodiscard]] const Tensor& weight(const std::string& layer) const { return weights_.at(layer + ".weight"); }
  [[nodiscard]] Tensor dense(const std::string& layer, const Tensor& x) const {
    return linear(x, weight(layer), weights_.at(layer + ".bias"));
  }
  [[nodiscard]] Tensor norm(const std::string& layer, const Tensor& x) const {
    return layer_norm(x, weight(layer), weights_.at(layer + ".bias"), config_.at("layer_norm_eps"));
  }

  [[nodiscard]] Tensor block(const std::string& name, const Tensor& x, const Tensor& mask) const {
    const gpu::Shape shape = x.shape();
    const Index heads = config_.at("num_attention_heads");
    const auto by_head = [&](const char* part) {
      return dense(name + "attention.self." + part, x).reshape({shape[0], shape[1], heads, -1}).transpose(1, 2);
    };
    const Tensor seen =
        attention(by_head("query"), by_head("key"), by_head("value"), mask).transpose(1, 2).reshape(shape);
    const Tensor mixed = norm(name + "attention.output.LayerNorm", x + dense(name + "attention.output.dense", seen));
    return norm(name + "output.LayerNorm",
                mixed + dense(name + "output.dense", gelu(dense(name + "intermediate.dense", mixed))));
  }

  const gpu::Context& context_;
  nlohmann::json config_;
  std::map<std::string, Tensor> weights_;
};

std::vector<Sentence> read_sentences() {
  std::vector<Sentence> sentences;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream numbers(line);
    const Sentence& added =
        sentences.emplace_back(std::istream_iterator<Index>(numbers), std::istream_iterator<Index>());
    if (added.empty() || !numbers.eof())
      throw std::runtime_error("line " + std::to_string(sentences.size()) + " is not a list of token numbers");
  }
  return sentences;
}

}  // namespace

int main(int count, char** arguments) try {
  constexpr std::size_t batch = 32;
  if (count != 2) throw std::runtime_error("usage: sentence_embeddings MODEL < TOKENS");
  const gpu::Context context;
  const Encoder encoder(context, folder_of(arguments[1]));
  const std::vector<Sentence> sentences = read_sentences();
  std::cout.precision(9);
  for (std::size_t first = 0; first < sentences.size(); first += batch) {
    const auto part = std::span(sentences).subspan(first, std::min(batch, sentences.size() - first));
    const std::vector<float> values = encoder.embed({part.begin(), part.end()}).values();
    for (std::size_t i = 0; i < values.size(); ++i)
      std::cout << values[i] << ((i + 1) % (values.size() / part.size()) == 0 ? '\n' : ' ');
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "sentence_embeddings: " << error.what() << '\n';
  return EXIT_FAILURE;
}
