"""oneDAL as a contender, through the scikit-learn classes that scikit-learn-intelex replaces."""

from protocol import serve
from sklearnex import patch_sklearn

if __name__ == "__main__":
    patch_sklearn(verbose=False)
    from sklearn_peer import kmeans, knn  # only now does it get oneDAL's classes

    serve({"kmeans": kmeans, "knn": knn})
